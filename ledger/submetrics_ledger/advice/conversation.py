"""Paying for a conversation that the work may not need."""

from collections.abc import Iterator

from submetrics_collector.log.breakdown import IDLE

from ..breakdowns import WHAT_IF
from ..charges import Cause, Charge, Charges, dollars_in
from ..evidence import Evidence
from ..index.query import Query
from ..lines import Usage
from ..scopes import Scope
from ..words import in_dollars
from .finding import Finding, Habits

DOMINANT = 0.4  # a cause's share
SESSIONS_SAMPLED = 20


def opening_tokens_in(logged: Query) -> int | None:
    """The smallest context with which one of the latest conversations began."""
    main = logged.in_scope(Scope.MAIN)
    firsts = (
        call for session in main.sessions()[:SESSIONS_SAMPLED] for call in main.of_session(session).calls(limit=1)
    )
    return min(filter(None, (call.line.start_context_tokens for call in firsts)), default=None)


def long_conversation(evidence: Evidence, charges: Charges, habits: Habits) -> Iterator[Finding]:
    earlier, tokens = (
        sum(each.dollars for cause, each in charges.items() if cause.cause == "earlier"),
        habits.opening_tokens,
    )
    if not tokens or earlier <= DOMINANT * dollars_in(charges):
        return
    added = 0.0
    for (model, when), requests in (each for group in evidence.groups.values() for each in group.turns.values()):
        # A fork writes its opening once, and then reads it.
        opening = Usage(model, cache_write_tokens=tokens, cache_read_tokens=tokens * max(0, requests - 1))
        added += evidence.prices.of([opening], when).dollars
    yield Finding(
        "long conversation",
        earlier - added,
        "at most",
        f"Its runs paid {in_dollars(earlier)} for what the conversation already held. "
        f"Starting afresh with {tokens:,} tokens would cost {in_dollars(added)}.",
        "Put `context: fork` in the header of its SKILL.md, if it does not need the conversation.",
    )


def idle_conversation(charges: Charges) -> Iterator[Finding]:
    dollars = charges.get(Cause(WHAT_IF, IDLE), Charge()).dollars
    yield Finding(
        "idle conversation",
        dollars,
        "at most",
        f"Going on in an old conversation after an idle hour cost {in_dollars(dollars)}: its cache had expired, and "
        "each later request carried it along. A new one may have to read some of it again.",
        "After a long break, type `/clear` unless the next task needs the conversation.",
    )
