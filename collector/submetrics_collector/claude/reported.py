"""What the `Agent` tool's response reports. It covers the last request only, so it is the source of last resort."""

from __future__ import annotations

from .. import values
from ..log.usage import UsageSum, tokens
from . import messages


class Reported:
    def __init__(self, fields: values.Json) -> None:
        self.agent_id = values.text(fields.get("agentId"))
        self.model = values.text(fields.get("resolvedModel"))
        self.total_tokens = values.number(fields.get("totalTokens"))
        self.context_tokens = self.total_tokens
        self.duration_ms = values.number(fields.get("totalDurationMs"))
        self.is_remote = fields.get("status") == "remote_launched"
        self.is_launch = bool(fields.get("is_launch"))
        usage = messages.usage_of(fields.get("usage"), self.model)
        self.usage = usage if sum(map(tokens, usage)) == self.total_tokens else []
        self.status = "completed"
        if fields.get("turnLimit"):
            self.status = "interrupted"
        elif not self.total_tokens and fields.get("is_api_error"):  # old releases call this completed
            self.status, self.total_tokens, self.usage = "failed", None, []

    def add(self, earlier: Reported) -> None:
        """A call that was resumed has a response for each time that it ran."""
        if earlier.total_tokens:
            is_split = earlier.usage and (self.usage or not self.total_tokens)
            self.usage = UsageSum([*earlier.usage, *self.usage]).entries() if is_split else []
            self.total_tokens = (self.total_tokens or 0) + earlier.total_tokens
        if earlier.duration_ms:
            self.duration_ms = (self.duration_ms or 0) + earlier.duration_ms
