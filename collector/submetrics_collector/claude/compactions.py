"""Compaction requests, which are billed to a subagent but are not in its transcript."""

from __future__ import annotations

from .. import values
from . import messages
from .rows import Rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json


class Compactions:
    def __init__(self, path: str | None) -> None:
        self._rows = Rows(path)
        self._usage: dict[str | None, dict[object, list[Json]]] = {}
        self._senders: dict[str | None, tuple[str | None, object]] = {}  # row uuid: agent and model

    def of(self, agent_id: str) -> dict[object, list[Json]]:
        """By row, so that a copy of this file adds nothing."""
        self._read()
        return self._usage.get(agent_id, {})

    def _read(self) -> None:
        for raw in self._rows:
            row = values.parse(raw)
            call = values.mapping(row.get("attachment"))
            sent, came = values.mapping(call.get("sent")), values.mapping(call.get("came"))
            runs = values.mappings(values.mapping(sent.get("from")).get("runs"))
            # The reply names no agent: its chain of parents leads back to the request that does.
            agent_id, model = self._senders.get(values.text(row.get("parentUuid")) or "", (None, None))
            if sent:
                agent_id, model = values.text(runs[0].get("agentId")) if runs else None, sent.get("model")
            self._senders[values.text(row.get("uuid"))] = agent_id, model
            if usage := messages.usage_of(came.get("usage"), model):
                self._usage.setdefault(agent_id, {})[values.text(row.get("uuid")) or raw] = usage
