"""What a reader must know before trusting a total."""

from submetrics_ledger import config
from submetrics_ledger.cost import TOO_LOW, UNPRICED
from submetrics_ledger.index.query import Query
from submetrics_ledger.summary import Sums

from ..terminal import counted

LIST_PRICES = "API list prices, which a subscription does not bill. Main conversation excluded."


def notes_on(query: Query, total: Sums) -> list[str]:
    notes = []
    if total.inexact_calls:
        calls = counted(total.inexact_calls, "call")
        notes.append(f"{TOO_LOW} Too low: {calls} with a lower bound, the last request only, or no count.")
    unpriced = query.unpriced_tokens_by_model() if total.unpriced_tokens else {}
    without_model = unpriced.pop(None, 0)
    if tokens := sum(unpriced.values()):
        models = ", ".join(sorted(filter(None, unpriced))[:5])
        notes.append(
            f"{UNPRICED} Leaves out {counted(tokens, 'unpriced token')} of {models}. Add the rate to {config.path()}: "
            'under [prices."MODEL"] set input, output, cache_read, cache_write and cache_write_1h '
            "in dollars per million tokens, and fast_multiplier for fast mode."
        )
    if tokens := without_model:
        notes.append(f"{UNPRICED} Leaves out {counted(tokens, 'unpriced token')} logged without their kind or model.")
    return [*notes, LIST_PRICES]
