"""The budget: whether a session may set more subagents to work."""

import uuid
from collections import defaultdict
from contextlib import suppress

import msgspec

from submetrics_client import files
from submetrics_client.places import Places

from .live import LiveCall, LiveSession
from .protocol import Admit
from .settings import Settings


class Gate:
    def __init__(self, places: Places, settings: Settings) -> None:
        self.places = places
        self.settings = settings
        self._admitted: defaultdict[str, set[str]] = defaultdict(set)  # tool uses, by session

    def forget(self, session: str) -> None:
        self._admitted.pop(session, None)

    def judge(self, request: Admit, live: LiveSession | None) -> dict[str, str]:
        """It never awaits, so the calls of one response are counted one after another."""
        budget, path = self.settings.config.budget, self.settings.path
        excess, key = self._excess(request, live) or (None, None)
        if excess and budget.action == "block":
            advice = f"Start no more subagents. The user can raise {key} under [budget] in {path}."
            return {"verdict": "block", "message": f"submetrics budget: {excess}. {advice}"}
        if request.starts == "call":
            self._admitted[request.session].add(request.tool_use_id or uuid.uuid4().hex)
        if excess and self._is_first_warning(request.session):
            advice = f"Work goes on. `submetrics top` shows it, and {key} is under [budget] in {path}."
            return {"verdict": "warn", "message": f"submetrics budget: {excess}. {advice}"}
        return {"verdict": "pass"}

    def _excess(self, request: Admit, live: LiveSession | None) -> tuple[str, str] | None:
        """What is past its limit, and that limit's key."""
        budget = self.settings.config.budget
        calls, dollars = (live.subagents, live.cost_usd or 0) if live else ([], 0)
        if request.starts == "resume" and any(c.agent_id == request.agent_id and c.status == "running" for c in calls):
            return None  # only a message, and it may be the one that says stop
        if budget.session_usd is not None and dollars >= budget.session_usd:
            spent, limit = _money(dollars), _money(budget.session_usd)
            return f"this session's subagents have spent {spent}, and the limit is {limit}", "session_usd"
        if budget.session_calls is not None and request.starts != "resume":
            count = _count(calls, self._admitted[request.session], request.tool_use_id)
            if count >= budget.session_calls:
                return (
                    f"this session has made {count:,} of its {budget.session_calls:,} subagent calls",
                    "session_calls",
                )
        return None

    def _is_first_warning(self, session: str) -> bool:
        """Once for each budget. It is noted in the session's state, so that a restart does not repeat it."""
        path, budget = f"{self.places.session(session)}/warned", msgspec.json.encode(self.settings.config.budget)
        if files.read(path) == budget:
            return False
        with suppress(OSError):
            files.replace(path, budget)
        return True


def _count(calls: list[LiveCall], admitted: set[str], asking: str | None) -> int:
    """The calls that have started, and those admitted that have not yet. A repeated check does not count itself."""
    others = [call for call in calls if not asking or call.tool_use_id != asking]
    waiting = admitted - {asking} - {call.tool_use_id for call in others}
    return len(others) + max(0, len(waiting) - sum(call.hides_tool_use for call in others))


def _money(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${dollars:.4f}"
