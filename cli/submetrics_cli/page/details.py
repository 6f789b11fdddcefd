"""What only a session's view shows. It is most of the data, so it is compressed, and unpacked when it is wanted."""

import base64
import heapq
import zlib
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import msgspec

from submetrics_ledger.call import Call
from submetrics_ledger.charges import charges_of, shown

from ..reports import causes
from ..reports.call import facts_of, parts_sheet
from ..reports.renderers import for_page
from ..reports.resuming import resume_command
from ..reports.selection import Selection
from ..terminal import printable
from .analyses import Analyses

SESSIONS_A_BLOCK = 25  # alone, a small session would hardly compress
MOST_WITH_CAUSES = 10_000  # of the latest, and as many of the most expensive. All of 100,000 would take half a minute


def blocks_of(sessions: Sequence[list[Call]], selection: Selection, analyses: Analyses) -> Iterator[str]:
    every = [call for calls in sessions for call in calls]
    with_causes = {
        call for name in ("ended", "dollars") for call in heapq.nlargest(MOST_WITH_CAUSES, every, attrgetter(name))
    }
    for start in range(0, len(sessions), SESSIONS_A_BLOCK):
        block = [
            _of_session(calls, selection, analyses, with_causes) for calls in sessions[start : start + SESSIONS_A_BLOCK]
        ]
        yield base64.b64encode(zlib.compress(msgspec.json.encode(block))).decode()


def _of_session(calls: list[Call], selection: Selection, analyses: Analyses, with_causes: set[Call]) -> dict[str, Any]:
    by_id = {call.agent_id: call for call in calls if call.agent_id}
    return {
        "analysis": analyses.of_session(calls),
        "resume": resume_command(calls[0].session),
        "calls": [
            _of_call(call, by_id.get(call.parent_agent_id or ""), selection, has_causes=call in with_causes)
            for call in calls
        ],
    }


def _of_call(call: Call, parent: Call | None, selection: Selection, *, has_causes: bool) -> dict[str, Any]:
    """What `submetrics call` shows, but for the paths, and for the ids that the page has already."""
    prices = selection.logged.table.prices
    facts = facts_of(call, selection.who([call]), parent)
    facts |= {"Id": None, "Session": None, "Folder": None, "Project": selection.project_names[call.project]}
    facts["Requests"] = f"{call.requests:,}" if call.requests else None
    charged = shown(charges_of([call], prices), is_of_one_skill=False) if has_causes else []
    return {
        "facts": {name: printable(value) for name, value in facts.items() if value},
        "causes": [causes.cells_of(*each, call.spent) for each in charged] if has_causes else None,
        "parts": for_page(parts_sheet([Call([part], prices) for part in call.parts])) if len(call.parts) > 1 else [],
    }
