"""The `Agent` tool's response. Its totals cover the last request only, so it is the source of last resort."""

from __future__ import annotations

import re

from .. import values
from ..log.usage import tokens
from . import messages

FIGURE = r"\b(\w+): *(\d{1,15})\b"


class Response:
    """From text, a list of content blocks or an object."""

    def __init__(self, response: object) -> None:
        fields = values.mapping(response)
        words = messages.text_of(fields.get("content", [fields]) if fields else response)
        self.agent_id = values.text(fields.get("agentId"))
        self.model = values.text(fields.get("resolvedModel"))
        self.total_tokens = values.number(fields.get("totalTokens"))
        self.duration_ms = values.number(fields.get("totalDurationMs"))
        self.is_remote = fields.get("status") == "remote_launched"
        self.is_launch = fields.get("status") in ("async_launched", "teammate_spawned")
        if self.total_tokens is None and not self.is_launch:
            self._read_trailer(words)
            self.is_launch = self.total_tokens is None and words.startswith("Async agent launched")

        usage = messages.usage_of(fields.get("usage"), self.model)
        self.usage = usage if sum(map(tokens, usage)) == self.total_tokens else []
        self.status = "completed"
        if fields.get("turnLimit"):
            self.status = "interrupted"
        elif not self.total_tokens and words.startswith("API Error"):  # old releases call this completed
            self.status, self.total_tokens, self.usage = "failed", None, []

    def _read_trailer(self, words: str) -> None:
        """The answer may quote a trailer, so only the last one counts."""
        before, tag, trailer = words.rpartition("<usage>")
        last_lines = (line for line in words.rstrip().splitlines()[-3:] if not re.sub(FIGURE, "", line).strip(" \t,;"))
        trailer = trailer.partition("</usage>")[0] if tag else "\n".join(last_lines)
        figures = {name: int(figure) for name, figure in re.findall(FIGURE, trailer)}
        self.total_tokens = figures.get("total_tokens", figures.get("subagent_tokens"))
        self.duration_ms = figures.get("duration_ms", self.duration_ms)
        if named := re.match(r"agentId: (\w+)", before.rstrip().rpartition("\n")[2]):
            self.agent_id = self.agent_id or values.text(named[1])
