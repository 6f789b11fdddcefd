"""What advice must know beyond the log: the user's settings, and what their latest conversations began with."""

import os
from collections import Counter
from contextlib import suppress

from submetrics_collector import values
from submetrics_collector.claude.reader import Reader
from submetrics_collector.claude.rows import Rows
from submetrics_collector.claude.settings import Settings
from submetrics_collector.claude.steps import Addition, Request
from submetrics_ledger.advice.conversation import SESSIONS_SAMPLED, opening_tokens_in
from submetrics_ledger.advice.finding import RECENT_S, Habits
from submetrics_ledger.charges import Charges
from submetrics_ledger.filters import Filters
from submetrics_ledger.index.query import Query

from .installation import own_context
from .log_settings import current_folder
from .transcripts.finding import Transcripts


def habits_behind(chosen: Query, logged: Query, charges: Charges, *, has_skills: bool) -> Habits:
    """`charges` are those of the chosen work."""
    settings = Settings(own_context(), current_folder()).all
    settings["env"] = {**os.environ, **settings["env"]}
    habits = Habits(settings, opening_tokens_in(logged) if has_skills else None)
    has_listings = any("skills" in (name or "") or "mcp:" in (name or "") for _, name in charges)
    if not has_listings or not (pieces := _latest_openings(chosen)):
        return habits
    listed = Counter[str]()
    for each in (each for each in pieces if each.cause == "opening:skills"):
        listed[each.source] += each.size
    period = Filters(since=chosen.filters.since, until=chosen.filters.until)
    needed = {"", *logged.filtered(period).names("skill"), *values.mapping(settings.get("skillOverrides"))}
    unused = {name: size / listed.total() for name, size in listed.items() if name not in needed}
    servers = {each.cause.partition(":mcp:")[2] for each in pieces}
    return Habits(settings, habits.opening_tokens, unused, servers)


def _latest_openings(chosen: Query) -> list[Addition]:
    """From the last day of that work."""
    transcripts, pieces = Transcripts(), list[Addition]()
    recent = chosen.where("ended > ?", max((call.ended for call in chosen.calls("time", 1)), default=0) - RECENT_S)
    for session in filter(transcripts.has, recent.sessions()[:SESSIONS_SAMPLED]):
        for transcript in list(transcripts.of(list(recent.of_session(session).calls())))[:1]:
            with suppress(OSError):  # the advice does without it
                pieces += next((each.before for each in Reader(Rows(transcript.path)) if isinstance(each, Request)), ())
    return pieces
