"""What a reader must know before trusting a total."""

from collections.abc import Sequence

from submetrics_ledger import config
from submetrics_ledger.calls import Call

from ..terminal import counted

INEXACT, UNPRICED = "*", "+"
LIST_PRICES = "API list prices, which a subscription does not bill. Main conversation excluded."


def notes_on(calls: Sequence[Call]) -> list[str]:
    notes = []
    if inexact := sum(call.accuracy != "exact" for call in calls):
        notes.append(
            f"{INEXACT} Too low: {counted(inexact, 'call')} with a lower bound, the last request only, or no count."
        )
    unpriced = [call for call in calls if call.gap > 0]
    if tokens := sum(call.gap for call in unpriced if call.lacking):
        models = ", ".join(sorted({call.lacking for call in unpriced if call.lacking})[:5])
        notes.append(
            f"{UNPRICED} Leaves out {counted(tokens, 'unpriced token')} of {models}. Add the rate to {config.path()}: "
            'under [prices."MODEL"] set input, output, cache_read, cache_write and cache_write_1h '
            "in dollars per million tokens, and fast_multiplier for fast mode."
        )
    if tokens := sum(call.gap for call in unpriced if not call.lacking):
        notes.append(f"{UNPRICED} Leaves out {counted(tokens, 'unpriced token')} logged without their kind or model.")
    return [*notes, LIST_PRICES]
