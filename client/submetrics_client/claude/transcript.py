"""Counting one subagent's transcript."""

from __future__ import annotations

from .. import clock, values
from ..usage import Usage, tokens
from . import messages
from .rows import Rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..usage import Share
    from ..values import Json

FINAL_REASONS = ("end_turn", "stop_sequence", "refusal")


class Transcript:
    """The totals of what has been read. `read` takes in whatever the file has gained."""

    def __init__(self, path: str | None, forked_by: str | None = None) -> None:
        self.rows = Rows(path)
        self._forked_by = forked_by  # the tool use that started a fork
        self._next_is_inherited = False
        self._inherited: object = None
        self._earlier_bytes = 0
        self._billed: object = None
        self._shares: list[Share] = []
        self.has_beginning = False  # whether the row that opens the call is here
        self._start_over()

    def _start_over(self) -> None:
        self.usage = Usage()
        self.model: str | None = None
        self.context_tokens = 0
        self.cwd: str | None = None
        self.prompt_id: str | None = None
        self.skill: str | None = None
        self.skill_folders: list[str] = []
        self.started: float | None = None
        self.last_active: float | None = None
        self.ending: str | None = None  # the status, when the last message is one that ends a call
        self.may_have_ended = False  # the last message is an answer, but gives no stop reason
        self._unread = 0  # responses that are damaged, or hold no usage that we recognise
        self._has_foreign_usage = False
        self._awaits_tool = False
        self._idle = 0.0
        self._timestamp: object = None
        self._responses: dict[object, list[Share]] = {}
        self._placeholders: set[object] = set()
        self._last_key: tuple[object, ...] = (None,)
        self._tool_result = b""

    def go_on_in(self, path: str) -> None:
        self._earlier_bytes += self.rows.size
        self.rows = Rows(path)

    @property
    def size(self) -> int:
        return self._earlier_bytes + self.rows.size

    @property
    def requests(self) -> int:
        return len(self._responses)

    @property
    def is_short(self) -> bool:
        """Whether more was billed than the rows show."""
        is_torn = b'"assistant"' in self.rows.unfinished
        return bool(self._placeholders or self._unread or is_torn or self.is_unrecognised)

    @property
    def is_unrecognised(self) -> bool:
        """Whether it has content but no usage that we can read: the sign of a new format."""
        return not self._responses and bool(
            self._unread or self._has_foreign_usage or (self.size and self.started is None)
        )

    @property
    def duration_ms(self) -> int | None:
        if self.started is None or self.last_active is None:
            return None
        return max(0, round((self.last_active - self.started - self._idle) * 1000))

    def read(self, *, opening_only: bool = False) -> None:
        """`opening_only` stops at the first response, by which the prompt and the skill are known."""
        # Quotes inside a JSON string are escaped, so these words match only keys and whole values.
        for raw in self.rows:
            if b'"assistant"' in raw:
                self._take(raw)
                if opening_only and self._responses and not self._forked_by:
                    break
            elif self.started is not None and b'"tool_result"' in raw:
                self._tool_result = raw  # most of the bytes: parsed only if no response follows
            elif b'"user"' in raw or b'"fork-context-ref"' in raw:
                self._take(raw)
            elif not self._responses and b'"output_tokens"' in raw:
                self._has_foreign_usage = True
        self._take_tool_result()
        self._advance_clock()

    def _take(self, raw: bytes) -> None:
        row = values.parse(raw)
        kind = row.get("type")
        self.has_beginning = self.has_beginning or (self.started is None and not row.get("parentUuid"))
        if kind == "assistant":
            self._take_response(row)
        elif kind == "user":
            self._take_tool_result()
            self._take_prompt(row)
        elif kind == "fork-context-ref":
            self._next_is_inherited = True
        elif not row and b'"assistant"' in raw:
            self._unread += 1
        elif b'"output_tokens"' in raw:
            self._has_foreign_usage = True

    def _take_tool_result(self) -> None:
        raw, self._tool_result = self._tool_result, b""
        if raw:
            self._take(raw)

    def _take_prompt(self, row: Json) -> None:
        words = messages.text_of(values.mapping(row.get("message")).get("content"))
        if folder := messages.loaded_skill(words):
            self.skill_folders.append(folder)
        is_interruption = words.startswith("[Request interrupted")
        is_within_work = is_interruption or row.get("isCompactSummary") or messages.blocks(row, "tool_result")
        is_resume = not is_within_work and (
            self.ending or row.get("origin") or not (row.get("isMeta") or self._awaits_tool)
        )
        self._note_activity(row, after_idling=bool(is_resume))
        self.prompt_id = self.prompt_id or values.text(row.get("promptId"))
        self.may_have_ended = self._awaits_tool = False
        self.ending = "interrupted" if is_interruption else "completed" if row.get("toolEndsTurn") else None

    def _take_response(self, row: Json) -> None:
        message = values.mapping(row.get("message"))
        if row.get("isApiErrorMessage") is True:
            self.ending, self.may_have_ended = "failed", False
        elif message.get("model") == "<synthetic>":
            return
        else:
            billed = message.get("usage"), message.get("model")
            if billed != self._billed:  # the rows of one response mostly repeat it
                self._billed, self._shares = billed, messages.shares_of(*billed)
            shares = self._shares
            key = self._key(row, message, shares)
            if self._is_inherited(row, key):
                return
            reason = message.get("stop_reason")
            self._count(key, shares, is_placeholder=reason is None)
            self._awaits_tool = uses_tools = bool(messages.blocks(row, "tool_use"))
            self.ending = "completed" if reason in FINAL_REASONS and not uses_tools else None
            self.may_have_ended = reason is None and not uses_tools
        self._tool_result = b""
        self.skill = self.skill or values.text(row.get("attributionSkill"))
        self._note_activity(row)

    def _key(self, row: Json, message: Json, shares: list[Share]) -> tuple[object, ...]:
        """What tells a response, which is written as one row for each content block."""
        name = values.text(message.get("id")) or values.text(row.get("requestId"))
        if row.get("apiBlockIndex") and self._last_key[0] == name:
            return self._last_key  # a server tool or a gateway can raise the input counts midway
        # Some gateways give every response the same id, but its input counts still differ.
        fresh, _, read, written = shares[0][1][:4] if shares else (0, 0, 0, 0)
        self._last_key = (name, fresh, read, written)
        return self._last_key

    def _is_inherited(self, row: Json, key: object) -> bool:
        """A fork repeats the response that started it. A subagent's fork repeats all before that too."""
        started_us = self._forked_by and any(
            use.get("id") == self._forked_by for use in messages.blocks(row, "tool_use")
        )
        if self._next_is_inherited or started_us:
            self._start_over()
            self._inherited, self._next_is_inherited, self._forked_by = key, False, None
        return key == self._inherited

    def _count(self, key: object, shares: list[Share], *, is_placeholder: bool) -> None:
        if not shares:
            self._unread += 1
            return
        earlier = self._responses.get(key)
        if is_placeholder:
            if earlier and key not in self._placeholders:
                return
            self._placeholders.add(key)
        else:
            self._placeholders.discard(key)
        if shares != earlier:
            self.usage.add(earlier or (), -1)
            self.usage.add(shares)
            self._responses[key] = shares
            self.model, self.context_tokens = shares[0][0][0], tokens(shares[0])

    def _note_activity(self, row: Json, *, after_idling: bool = False) -> None:
        self.cwd = self.cwd or values.text(row.get("cwd"))
        if after_idling:
            self._advance_clock()
        self._timestamp = row.get("timestamp") or self._timestamp
        if after_idling or self.started is None:
            self._advance_clock(is_idle=True)

    def _advance_clock(self, *, is_idle: bool = False) -> None:
        """Only the first and last timestamp of each stretch of work are worth parsing."""
        when = clock.seconds(self._timestamp)
        if when is None:
            return
        if self.last_active is None:
            self.started = self.last_active = when
        elif when > self.last_active:
            self._idle += when - self.last_active if is_idle else 0
            self.last_active = when
