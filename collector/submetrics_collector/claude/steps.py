"""What a transcript consists of, as the reader gives it."""

from __future__ import annotations

from .. import values
from ..log.usage import tokens
from . import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json, Parser

FINAL_REASONS = ("end_turn", "stop_sequence", "refusal")


MESSAGES, SUMMARY, TOOLS = "messages", "messages:summary", "opening:tools"


class Addition:
    """What came into the prompt between two requests: a tool's result, a message, or a part of the opening."""

    def __init__(self, size: int, cause: str = MESSAGES, source: str = "") -> None:
        self.size = size  # in bytes, of what the model gets
        self.cause = cause
        self.source = source  # the tool use, file, skill or hook. It is never stored

    @classmethod
    def of_tool(cls, size: int, use: str, name: str | None) -> Addition:
        return cls(size, f"tool:{name or '(unknown)'}", use)


class Request:
    """One request, as far as one row of its response shows it. A later one with the same `key` revises it."""

    key: str
    usage: list[Json]  # entries as in a line, the main model's first. Empty if we recognise none
    before: list[Addition]  # since the request before
    is_inherited = False  # a fork's copy of the response that started it
    is_repeat = False  # other requests have come since its first row

    def __init__(self, row: Json, message: Json) -> None:
        self.row = row
        self.message = message
        self.id = message.get("id") or row.get("requestId")
        self.request_id = row.get("requestId")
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
    def content_bytes(self) -> int:
        """Of what the model wrote in this row."""
        blocks = values.mappings(self.message.get("content"))
        return sum(len(str(each.get("input") or each.get("text") or each.get("thinking") or "")) for each in blocks)

    @property
    def is_blank(self) -> bool:
        """Some gateways report zeros, though no prompt is empty. A refusal may really be free."""
        has_prompt = any(tokens(entry) > entry["output_tokens"] for entry in self.usage)
        return not has_prompt and self.stop_reason != "refusal"

    @property
    def may_be_estimate(self) -> bool:
        """A gateway can open a response with a guess, which knows nothing of the cache or the output."""
        if not self.is_placeholder or not self.usage:
            return False
        return bool(self.usage[0]["output_tokens"] <= 1 and self.usage[0]["input_tokens"] == self.prompt_tokens)

    @property
    def hides_requests(self) -> bool:
        return any(use.get("name") in messages.TOOLS_THAT_BILL for use in self.tool_uses)

    def is_billed_like(self, other: Request) -> bool:
        ours, theirs = self.message, other.message
        is_same_response = self.id == other.id and self.stop_reason == other.stop_reason
        return bool(
            is_same_response and ours.get("usage") == theirs.get("usage") and ours.get("model") == theirs.get("model")
        )

    def continues(self, other: Request, *, is_next_row: bool) -> bool:
        """With other input counts: a server tool can raise them, and a gateway may open with an estimate."""
        if self.id != other.id:
            return False
        if self.row.get("apiBlockIndex") or (is_next_row and self.counts == other.counts):
            return True
        if self.request_id != other.request_id:
            return False
        has_output = any(entry["output_tokens"] for entry in other.usage)
        if self.request_id:  # tools run while a response streams, so their results may lie between its rows
            return other.is_placeholder or not has_output
        return other.is_placeholder and (is_next_row or not (self.is_placeholder or has_output))

    def saved(self) -> Json:
        """All that a further row of its response is compared with."""
        message = {name: self.message.get(name) for name in ("id", "model", "stop_reason", "usage")}
        return {
            "row": {"requestId": self.request_id},
            "message": message,
            "key": self.key,
            "usage": self.usage,
        }

    @classmethod
    def restored(cls, saved: Json) -> Request:
        request = cls(saved["row"], saved["message"])
        request.key, request.usage, request.before = saved["key"], saved["usage"], []
        return request

    @property
    def counts(self) -> tuple[object, ...]:
        """Of its input. Some gateways give every response the same id, but these still differ."""
        used = values.mapping(self.message.get("usage"))
        return used.get("input_tokens"), used.get("cache_read_input_tokens"), used.get("cache_creation_input_tokens")


class Message:
    """A row of the user's side: a prompt, a skill's text, an interruption or a tool's result."""

    def __init__(self, raw: bytes, parse: Parser, row: Json | None = None, tool: str | None = None) -> None:
        self.raw = raw
        self.tool = tool  # whose result it is, if it is unparsed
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
    def result_words(self) -> str:
        return "".join(messages.text_of(block.get("content")) for block in self.results[:1])

    @property
    def reported(self) -> Json:
        """What an `Agent` tool's result says of its call, in its fields or else in its text."""
        fields = values.mapping(self.row.get("toolUseResult"))
        if "totalTokens" in fields or fields.get("status") not in (None, "completed"):
            return fields
        from .trailer import trailer_of

        return {**trailer_of(messages.text_of(fields.get("content")) or self.result_words), **fields}

    @property
    def is_prompt(self) -> bool:
        """Whether the person typed it, or it is a notification."""
        return not (self.results or self.row.get("isMeta") or self.row.get("isCompactSummary") or self.ending)

    @property
    def is_notification(self) -> bool:
        kind = values.mapping(self.row.get("origin")).get("kind")  # old releases do not say
        return kind == "task-notification" if kind else self.words.startswith("<task-notification>")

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


class Damage:
    """A row that cannot be read, and may have been a response."""

    def __init__(self, name: str) -> None:
        self.name = name


class Progress:
    """Old releases repeat each message of a subagent in its parent's transcript."""

    def __init__(self, raw: bytes) -> None:
        self.raw = raw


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


class Naming:
    """A row that gives a session a title."""

    def __init__(self, row: Json) -> None:
        self.row = row


class Notification:
    """Word that a background task has ended."""

    def __init__(self, raw: bytes) -> None:
        words = raw.decode("utf-8", "replace")
        self.task = messages.tagged(words, "task-id")
        self.status = messages.tagged(words, "status")


if TYPE_CHECKING:
    Step = Request | Message | Failure | Damage | Progress | Denial | Halt | Note | Naming | Notification
