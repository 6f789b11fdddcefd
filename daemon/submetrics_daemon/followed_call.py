"""Following one subagent: by its lines while the log has all of it, else by its transcript."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from submetrics_client import files
from submetrics_client.claude.agent import Agent
from submetrics_client.claude.endings import status_of
from submetrics_client.claude.origin import Origin, origin_of
from submetrics_client.claude.record import record_of
from submetrics_client.claude.session import Session
from submetrics_client.log.parts import counted_parts
from submetrics_ledger.call import call_of
from submetrics_ledger.limits import Spend
from submetrics_ledger.lines import Line
from submetrics_ledger.prices import Prices
from submetrics_ledger.summary import local_period

from .live import LiveCall

SHOWN = ("agent_id", "parent_agent_id", "skill", "model", "unpriced_model", "description", "status", "requests")


class FollowedCall:
    def __init__(self, session: Session, agent: Agent, *, is_whole: bool = False) -> None:
        self.session = session
        self.agent = agent
        self.is_whole = is_whole  # its other files have been looked for
        self.live: LiveCall | None = None
        self.spend = Spend()
        self._parts: list[Line] = []
        self._logged_bytes = -1
        self._origin: Origin | None = None  # once it is sure
        self._meta_changed = 0.0
        self._seen: object = None
        self.is_unreadable = False

    def note_logged(self, lines: list[dict[str, Any]], transcript_bytes: int) -> None:
        self._parts = msgspec.convert(counted_parts(lines), list[Line])
        self._logged_bytes, self._seen = transcript_bytes, None

    def update(self, prices: Prices) -> None:
        agent = self.agent
        size = agent.size + agent.reader.rows.waiting()
        is_logged = self._logged_bytes >= size and len(agent.paths) == 1  # a line gives the size of one file
        if self.is_unreadable:  # try again
            self.is_unreadable, self._meta_changed, self._seen = False, 0.0, None
        if not (is_logged and self.live) and (changed := files.stat(agent.meta_path).changed) != self._meta_changed:
            self._meta_changed, self._origin, self._seen = changed, None, None
            with self._naming_faults():
                agent.read_meta(agent.meta)
        if self._seen == (size, prices):
            return
        self._seen = size, prices
        call = call_of(self._parts if is_logged else [self._line_so_far()], prices)
        self.live = LiveCall(
            **{name: getattr(call, name) for name in SHOWN},
            **call.spent.fields(),
            total_tokens=call.total_tokens,
            started=agent.totals.time.started or call.started,
            duration_ms=call.duration_ms if is_logged else agent.totals.time.duration_ms,
            tool_use_id=agent.tool_use_id,
            hides_tool_use=agent.tool_use_id is None and agent.gets_a_response,
        )
        last_active = (not is_logged and agent.totals.time.last_active) or call.ended
        day = local_period("day", last_active)
        earlier = (part for part in self._parts if local_period("day", part.ts.timestamp()) < day)
        self.spend = Spend(
            agent_id=call.agent_id,
            parent_agent_id=call.parent_agent_id,
            skill=call.skill,
            is_by_tag=call.is_by_tag,
            began=call.began,
            assumed=prices.assumed_for(call.usage or (), call.ended),
            prompt_id=call.prompt_id,
            dollars=call.dollars,
            last_active=last_active,
            last_day_dollars=call.dollars - sum(call_of([part], prices).dollars for part in earlier),
        )

    def _line_so_far(self) -> Line:
        agent = self.agent
        with self._naming_faults():
            agent.read()
        self.session.keep_opening(agent)
        origin = self._origin or origin_of(self.session, agent)
        self._origin = origin if agent.totals.requests else None  # the first response names the active skill
        status = status_of(self.session, agent, is_over=False) or self._status_if_idle() or "running"
        line = msgspec.convert(record_of(self.session, agent, origin, status), Line)
        return msgspec.structs.replace(line, accuracy="unknown") if self.is_unreadable else line

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.session.note_fault(self.agent.path, error)
            self.is_unreadable = True

    def _status_if_idle(self) -> str | None:
        """A logged call whose transcript has gained no message since has not been resumed."""
        if not self._parts or len(self.agent.totals.requests) > sum(part.requests or 0 for part in self._parts):
            return None
        last = self._parts[-1]
        return last.status if (self.agent.totals.time.last_active or 0) < last.ts.timestamp() + 1 else None
