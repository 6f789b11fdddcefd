"""Following one subagent: by its lines while the log has all of it, else by its transcript."""

import time
from contextlib import suppress
from typing import Any

import msgspec

from submetrics_client import files
from submetrics_client.claude.agent import Agent
from submetrics_client.claude.messages import short_name
from submetrics_client.claude.origin import Origin
from submetrics_client.claude.session import Session
from submetrics_client.record import usage_of
from submetrics_client.sweep import status_of
from submetrics_client.usage import tokens
from submetrics_ledger.lines import Line, Usage
from submetrics_ledger.prices import Prices

from .live import LiveCall


class FollowedCall:
    def __init__(self, session: Session, agent: Agent) -> None:
        self.session = session
        self.agent = agent
        self.live: LiveCall | None = None
        self._parts: list[Line] = []
        self._logged_bytes = -1
        self._origin: Origin | None = None
        self._is_origin_sure = False
        self._meta_changed = files.stat(agent.meta_path)[1]
        self._seen: object = None

    def note_logged(self, lines: list[dict[str, Any]], transcript_bytes: int) -> None:
        with suppress(msgspec.ValidationError):  # a damaged line leaves the call to its transcript
            self._parts, self._logged_bytes = msgspec.convert(lines, list[Line]), transcript_bytes
            self._seen = None

    def update(self, prices: Prices) -> LiveCall:
        size = self.agent.transcript.size + self.agent.transcript.rows.waiting()
        is_logged = self._logged_bytes >= size
        if not is_logged and (changed := files.stat(self.agent.meta_path)[1]) != self._meta_changed:
            self._meta_changed, self._is_origin_sure, self._seen = changed, False, None
            self.agent.read_meta()
        if self.live is None or self._seen != (size, prices):
            self.live = self._from_log(prices) if is_logged else self._from_transcript(prices, size)
            self._seen = size, prices
        return self.live

    def _from_log(self, prices: Prices) -> LiveCall:
        first, last = self._parts[0], self._parts[-1]
        total = sum(part.total_tokens or 0 for part in self._parts)
        priced = [prices.of(part.usage or (), part.ts.timestamp()) for part in self._parts]
        dollars, unpriced = sum(each[0] for each in priced), max(0, total - sum(each[1] for each in priced))
        return LiveCall(
            **self._identity(),
            parent_agent_id=last.parent_agent_id,
            skill=last.attributed_skill,
            model=last.model,
            unpriced_model=next(filter(None, (each[2] for each in priced)), None),
            description=last.description,
            status=last.status,
            started=first.ts.timestamp() - (first.duration_ms or 0) / 1000,
            duration_ms=sum(part.duration_ms or 0 for part in self._parts),
            requests=sum(part.requests or 0 for part in self._parts),
            total_tokens=total,
            cost_usd=dollars or (None if unpriced or last.accuracy == "unknown" else 0.0),
            unpriced_tokens=unpriced,
            inexact_calls=int(last.accuracy != "exact"),
        )

    def _from_transcript(self, prices: Prices, size: int) -> LiveCall:
        transcript = self.agent.transcript
        with suppress(OSError):  # what cannot be read shows as inexact
            transcript.read()
        if not (self._origin and self._is_origin_sure):
            self.session.keep_opening(self.agent)
            self._origin = Origin(self.session, self.agent)
            self._is_origin_sure = bool(transcript.requests)  # the first response names the active skill
        usage = usage_of(self.session, self.agent)
        total = sum(map(tokens, usage.shares()))
        entries = msgspec.convert(usage.entries(), list[Usage])
        dollars, covered, lacking = prices.of(entries, transcript.last_active or time.time())
        return LiveCall(
            **self._identity(),
            parent_agent_id=self._origin.parent_id,
            skill=self._origin.skill,
            model=short_name(transcript.model or self._origin.model),
            unpriced_model=lacking,
            description=self._origin.description,
            status=status_of(self.session, self.agent, is_over=False) or self._status_if_idle(total) or "running",
            started=transcript.started or self._meta_changed or None,
            duration_ms=transcript.duration_ms,
            requests=sum(counts[-1] for _, counts in usage.shares()),
            total_tokens=total,
            cost_usd=dollars or (None if total > covered or not transcript.size else 0.0),
            unpriced_tokens=total - covered,
            inexact_calls=int(transcript.is_short or not 0 < transcript.size >= size),
        )

    def _status_if_idle(self, total: int) -> str | None:
        """A logged call whose transcript has gained no message since has not been resumed."""
        if not self._parts or total > sum(part.total_tokens or 0 for part in self._parts):
            return None
        last = self._parts[-1]
        return last.status if (self.agent.transcript.last_active or 0) < last.ts.timestamp() + 1 else None

    def _identity(self) -> dict[str, Any]:
        agent = self.agent
        hides_tool_use = agent.tool_use_id is None and agent.gets_a_response
        return {"agent_id": agent.id, "tool_use_id": agent.tool_use_id, "hides_tool_use": hides_tool_use}
