"""What advice must know beyond the log: the user's settings, and what their latest conversations began with."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from submetrics_collector.claude.reader import Reader
from submetrics_collector.claude.rows import Rows
from submetrics_collector.claude.settings import Settings
from submetrics_collector.claude.steps import Addition, Request
from submetrics_ledger.advice.conversation import SESSIONS_SAMPLED, opening_tokens_in
from submetrics_ledger.advice.finding import RECENT_S, Habits
from submetrics_ledger.charges import Charges
from submetrics_ledger.index.query import Query

from .installation import own_context
from .log_settings import current_folder
from .transcripts.finding import Transcripts
from .transcripts.used import used_in

BARE_ENTRY_BYTES = 6  # beside its name, of a listed skill whose description had no room


def habits_behind(chosen: Query, logged: Query, charges: Charges, *, has_skills: bool) -> Habits:
    """`charges` are those of the chosen work."""
    settings = Settings(own_context(), current_folder()).all
    settings["env"] = {**os.environ, **settings["env"]}
    habits = Habits(settings, opening_tokens_in(logged) if has_skills else None)
    if not any("skills" in (name or "") or "mcp:" in (name or "") for _, name in charges):
        return habits
    used, pieces = used_in(logged, chosen.filters), _latest_openings(chosen)
    listed = [each for each in pieces if each.cause == "opening:skills"]
    whole, unused = sum(each.size for each in listed), defaultdict[str, float](float)
    for each in listed:
        # `skillOverrides` does nothing to a plugin's skill.
        can_be_hidden = each.source and ":" not in each.source and each.source not in settings["skillOverrides"]
        if can_be_hidden and ("skills", each.source) not in used:
            unused[each.source] += each.size / whole
    return replace(
        habits,
        unused_skills=unused,
        is_listing_full=any(each.source and each.size <= len(each.source) + BARE_ENTRY_BYTES for each in listed),
        servers={each.cause.partition(":mcp:")[2] for each in pieces} if pieces else None,
        used_servers={name for part, name in used if part == "mcp"},
    )


def _latest_openings(chosen: Query) -> list[Addition]:
    """From the last day of that work."""
    transcripts, pieces = Transcripts(), list[Addition]()
    recent = chosen.where("ended > ?", max((call.ended for call in chosen.calls("time", 1)), default=0) - RECENT_S)
    for session in filter(transcripts.has, recent.sessions()[:SESSIONS_SAMPLED]):
        for transcript in list(transcripts.of(list(recent.of_session(session).calls())))[:1]:
            with suppress(OSError):  # the advice does without it
                pieces += next((each.before for each in Reader(Rows(transcript.path)) if isinstance(each, Request)), ())
    return pieces
