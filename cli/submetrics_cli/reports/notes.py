"""What a reader must know before trusting a total."""

from submetrics_ledger import config
from submetrics_ledger.index.query import Query
from submetrics_ledger.index.whole_log import sessions_with_gaps
from submetrics_ledger.summary import Sums
from submetrics_ledger.words import TOO_LOW, UNPRICED, counted

LIST_PRICES = "Dollars are API list prices, not a subscription's bill."
LEFT_OUT = {"all": "", "subagents": " Main conversation excluded.", "main": " Subagents and side requests excluded."}
# The page fills these in too, for whatever part of the work it shows.
WORDS = {
    "inexact": f"{TOO_LOW} Too low: the count is incomplete or missing for {{calls}}.",
    "inexact_turns": f"{TOO_LOW} Too low: the count is incomplete or missing for {{count}} of the calls and turns.",
    "unpriced": (
        f"{UNPRICED} Leaves out {{tokens}} of {{models}}. Add the rate to {{config}}: "
        'under [prices."MODEL"] set input, output, cache_read, cache_write and cache_write_1h '
        "in dollars per million tokens, and fast_multiplier for fast mode."
    ),
    "no_model": f"{UNPRICED} Leaves out {{tokens}}, logged without their kind or model.",
    "no_status": "The shell plugin did not log whether its {calls} failed.",
    "denied": "A budget denied {calls}.",
    "no_main": "The main conversation of {sessions} is not logged. `submetrics backfill` adds the last 30 days.",
    "gaps": "Some lines of {sessions} are missing. `submetrics backfill` adds the last 30 days.",
    "no_side": "Side requests are not known for {sessions}. They need the total that Claude Code writes at its close.",
}


def notes_on(query: Query, total: Sums) -> list[str]:
    notes = []
    if count := total.inexact_calls:
        words = WORDS["inexact_turns" if "main" in total.kinds else "inexact"]
        notes.append(words.format(count=f"{count:,}", calls=counted(count, "call")))
    unpriced = query.unpriced_tokens_by_model() if total.unpriced_tokens else {}
    without_model = unpriced.pop(None, 0)
    if count := sum(unpriced.values()):
        tokens, models = counted(count, "unpriced token"), ", ".join(sorted(filter(None, unpriced))[:5])
        notes.append(WORDS["unpriced"].format(tokens=tokens, models=models, config=config.path()))
    if without_model:
        notes.append(WORDS["no_model"].format(tokens=counted(without_model, "unpriced token")))
    if total.unknown_status:
        notes.append(WORDS["no_status"].format(calls=counted(total.unknown_status, "call")))
    if total.denied_calls:
        notes.append(WORDS["denied"].format(calls=counted(total.denied_calls, "further call")))
    for note, sessions in incomplete_sessions(query).items():
        notes += [WORDS[note].format(sessions=counted(len(sessions), "session"))] * bool(sessions)
    return [*notes, LIST_PRICES + LEFT_OUT[query.scope]]


def incomplete_sessions(query: Query) -> dict[str, set[str | None]]:
    """By the note that says what they lack."""
    with_gaps, counts_side = sessions_with_gaps(query.table), query.scope == "all" and query.filters.skill is None
    return {
        "no_main": query.sessions_without_main() if query.scope != "subagents" else set(),
        "gaps": with_gaps and with_gaps & query.names("session"),
        "no_side": query.sessions_without_side() if counts_side else set(),
    }
