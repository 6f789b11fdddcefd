"""What a transcript consists of, as the reader gives it."""

from __future__ import annotations

from .. import values
from ..log.usage import tokens
from . import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json, Parser

FINAL_REASONS = ("end_turn", "stop_sequence", "refusal")


class Addition:
    """What came into the prompt between two requests: a tool's result, or else a message."""

    def __init__(self, size: int, tool_use: str | None = None, name: str | None = None) -> None:
        self.size = size  # in bytes, of what the model gets
        self.tool_use = tool_use
        self.name = name  # the tool's

    @property
    def is_message(self) -> bool:
        return self.tool_use is None


class Request:
    """One request, as far as one row of its response shows it. A later one with the same `key` revises it."""

    key: str
    usage: list[Json]  # entries as in a line, the main model's first. Empty if we recognise none
    before: list[Addition]  # since the request before
    is_inherited = False  # a fork's copy of the response that started it

    def __init__(self, row: Json, message: Json) -> None:
        self.row = row
        self.message = message
        self.id = message.get("id") or row.get("requestId")
        self.tool_uses = messages.blocks(message, "tool_use")
        self.stop_reason = message.get("stop_reason")
        self.is_placeholder = self.stop_reason is None  # its output count is too low

    @property
    def skill(self) -> str | None:
        return values.text(self.row.get("attributionSkill"))

    @property
    def ending(self) -> str | None:
        """The call's status, if nothing follows."""
        return "completed" if self.stop_reason in FINAL_REASONS and not self.tool_uses else None

    @property
    def prompt_tokens(self) -> int:
        return tokens(self.usage[0]) - self.usage[0]["output_tokens"] if self.usage else 0

    @property
    def hides_requests(self) -> bool:
        return any(use.get("name") in messages.TOOLS_THAT_BILL for use in self.tool_uses)

    def is_billed_like(self, other: Request) -> bool:
        ours, theirs = self.message, other.message
        is_same_response = self.id == other.id and self.stop_reason == other.stop_reason
        return bool(
            is_same_response and ours.get("usage") == theirs.get("usage") and ours.get("model") == theirs.get("model")
        )

    def continues(self, other: Request) -> bool:
        """A server tool or a gateway can raise the input counts between two blocks of one response."""
        return self.id == other.id and bool(self.row.get("apiBlockIndex") or self.own_key() == other.key)

    def own_key(self) -> str:
        """Some gateways give every response the same id, but the input counts still differ."""
        used = values.mapping(self.message.get("usage"))
        counts = used.get("input_tokens"), used.get("cache_read_input_tokens"), used.get("cache_creation_input_tokens")
        return f"{self.id} {counts}"


class Message:
    """A row of the user's side: a prompt, a skill's text, an interruption or a tool's result."""

    def __init__(self, raw: bytes, parse: Parser, row: Json | None = None) -> None:
        self.raw = raw
        self.is_unparsed_result = row is None
        self._parse = parse
        self._row = row

    @property
    def row(self) -> Json:
        if self._row is None:
            self._row = self._parse(self.raw)
        return self._row

    @property
    def words(self) -> str:
        return messages.text_of(values.mapping(self.row.get("message")).get("content"))

    @property
    def results(self) -> list[Json]:
        return messages.blocks(values.mapping(self.row.get("message")), "tool_result")

    @property
    def ending(self) -> str | None:
        if self.words.startswith("[Request interrupted"):
            return "interrupted"
        return "completed" if self.row.get("toolEndsTurn") else None


class Failure:
    """An error of the API, which was not billed."""

    ending = "failed"

    def __init__(self, row: Json) -> None:
        self.row = row


class Denial:
    """Our budget refused to set a subagent to work. The tool's result follows as a step of its own."""


class Halt:
    """A hook ended the work at a tool use, whatever Claude Code reports."""

    def __init__(self, row: Json) -> None:
        self.row = row
        self.is_ours = messages.BUDGET_OPENING in str(values.mapping(row.get("attachment")).get("message"))


class Note:
    """A row of Claude Code's own: its total, a compaction, or a link to a pull request."""

    def __init__(self, row: Json) -> None:
        self.row = row


class Notification:
    """Word that a background task has ended."""

    def __init__(self, raw: bytes) -> None:
        words = raw.decode("utf-8", "replace")
        self.task = messages.tagged(words, "task-id")
        self.status = messages.tagged(words, "status")


if TYPE_CHECKING:
    Step = Request | Message | Failure | Denial | Halt | Note | Notification
