"""The budget: whether a session may set more subagents to work."""

import uuid
from collections import Counter, defaultdict
from contextlib import suppress

import msgspec

from submetrics_client import files
from submetrics_client.log.places import Places
from submetrics_ledger.cost import in_dollars

from .current_config import CurrentConfig
from .live import LiveCall, LiveSession
from .protocol import Admit


class Gate:
    def __init__(self, places: Places, current: CurrentConfig) -> None:
        self.places = places
        self.current = current
        self._admitted: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by session, what each tool use starts

    def forget(self, session: str) -> None:
        self._admitted.pop(session, None)

    def judge(self, request: Admit, live: LiveSession | None) -> dict[str, str]:
        """It never awaits, so the calls of one response are counted one after another."""
        excesses = self._excesses(request, live)
        place = f"under [budget] in {self.current.path}"
        if excesses and self.current.config.budget.action == "block":
            return _verdict(
                "block", excesses, f"Start no more subagents. The user can raise {_keys(excesses)} {place}."
            )
        if request.starts != "resume":
            self._admitted[request.session][request.tool_use_id or uuid.uuid4().hex] = request.starts
        if news := {key: words for key, words in excesses.items() if self._is_first_warning(request.session, key)}:
            return _verdict("warn", news, f"Work goes on, and `submetrics top` shows it. Set {_keys(news)} {place}.")
        return {"verdict": "pass"}

    def _excesses(self, request: Admit, live: LiveSession | None) -> dict[str, str]:
        """What is past its limit, by that limit's key."""
        budget = self.current.config.budget
        calls, dollars = (live.subagents, live.cost_usd or 0) if live else ([], 0)
        if request.starts == "resume" and any(c.agent_id == request.agent_id and c.status == "running" for c in calls):
            return {}  # only a message, and it may be the one that says stop
        found = {}
        if budget.is_spent_by(dollars):
            spent, limit = in_dollars(dollars), in_dollars(budget.session_usd or 0)
            found["session_usd"] = f"this session's subagents have spent {spent}, and the limit is {limit}"
        if budget.session_calls is not None and request.starts != "resume":
            count = _count(calls, self._admitted[request.session], request.tool_use_id)
            if budget.is_used_up_by(count):
                found["session_calls"] = (
                    f"this session has made {count:,} of its {budget.session_calls:,} subagent calls"
                )
        return found

    def _is_first_warning(self, session: str, key: str) -> bool:
        """Once for each limit and value. It is noted in the session's state, so that a restart does not repeat it."""
        path = f"{self.places.session(session)}/warned-{key}"
        limit = msgspec.json.encode(getattr(self.current.config.budget, key))
        if files.read(path) == limit:
            return False
        with suppress(OSError):
            files.replace(path, limit)
        return True


def _count(calls: list[LiveCall], admitted: dict[str, str], asking: str | None) -> int:
    """The calls that have started, and those admitted that have not yet. A repeated check does not count itself."""
    others = [call for call in calls if not asking or call.tool_use_id != asking]
    started = {asking, *(call.tool_use_id for call in others)}
    waiting = Counter(starts for use, starts in admitted.items() if use not in started)
    unnamed = Counter("call" if call.hides_tool_use else "indirect" for call in others if not call.tool_use_id)
    return len(others) + (waiting - unnamed).total()


def _verdict(verdict: str, excesses: dict[str, str], advice: str) -> dict[str, str]:
    return {"verdict": verdict, "message": f"submetrics budget: {'; '.join(excesses.values())}. {advice}"}


def _keys(excesses: dict[str, str]) -> str:
    return " and ".join(excesses)
