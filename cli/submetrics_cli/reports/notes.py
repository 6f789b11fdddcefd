"""What a reader must know before trusting a total."""

from collections.abc import Iterator

from submetrics_ledger import config
from submetrics_ledger.index.query import Query
from submetrics_ledger.summary import Sums
from submetrics_ledger.words import TOO_LOW, UNPRICED, counted

LIST_PRICES = "Dollars are API list prices, not a subscription's bill."
LEFT_OUT = {"all": "", "subagents": " Main conversation excluded.", "main": " Subagents and side requests excluded."}


def notes_on(query: Query, total: Sums) -> list[str]:
    notes = []
    if total.inexact_calls:
        calls = (
            f"{total.inexact_calls:,} of the calls and turns"
            if "main" in total.kinds
            else counted(total.inexact_calls, "call")
        )
        notes.append(f"{TOO_LOW} Too low: the count is incomplete or missing for {calls}.")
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
        notes.append(f"{UNPRICED} Leaves out {counted(tokens, 'unpriced token')}, logged without their kind or model.")
    if total.unknown_status:
        notes.append(f"The shell plugin did not log whether its {counted(total.unknown_status, 'call')} failed.")
    if total.denied_calls:
        notes.append(f"A budget denied {counted(total.denied_calls, 'further call')}.")
    return [*notes, *_missing(query, total), LIST_PRICES + LEFT_OUT[query.scope]]


def _missing(query: Query, total: Sums) -> Iterator[str]:
    if query.scope != "subagents" and (count := query.sessions_without_main()):
        sessions = counted(count, "session")
        yield f"The main conversation of {sessions} is not logged. `submetrics backfill` adds the last 30 days."
    if (with_gaps := query.sessions_with_gaps()) and (count := len(with_gaps & query.names("session"))):
        yield f"Some lines of {counted(count, 'session')} are missing. `submetrics backfill` adds the last 30 days."
    if query.scope == "all" and query.filters.skill is None and (count := query.sessions_without_side()):
        sessions = counted(count, "session")
        yield f"Side requests are not known for {sessions}. They need the total that Claude Code writes at its close."
