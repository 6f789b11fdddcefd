"""The one reader of transcripts. It turns rows into steps, and everything else is a fold over those."""

from __future__ import annotations

from .. import values
from . import messages
from .rows import Rows
from .steps import Addition, Denial, Failure, Halt, Message, Note, Notification, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..values import Json, Parser
    from .steps import Step

NOTES = (b'"fork-context-ref"', b'"cost-state"', b'"pr-link"', b'"compact_boundary"', b'"hook_stopped_continuation"')
BUDGET_OPENING = messages.BUDGET_OPENING.encode()
HEAD_BYTES = 600  # a tool result or a note says what it is this early in its row
IMAGE_BYTES = 6400  # of text that costs about as much as a large image


class Reader:
    def __init__(self, rows: Rows, parse: Parser = values.parse, forked_by: str | None = None) -> None:
        """`forked_by` is the tool use that started a fork, whose transcript repeats its parent's up to there."""
        self.rows = rows
        self.parse = parse
        self.unread = 0  # responses that are damaged, or hold no usage that we recognise
        self.has_foreign_usage = False  # in a row of a type that we do not know
        self._forked_by = forked_by
        self._next_is_inherited = False
        self._request: Request | None = None  # the latest
        self.tool_names: dict[object, str | None] = {}  # by tool use, until its result comes
        self.additions: list[Addition] = []  # since the latest request

    def __iter__(self) -> Iterator[Step]:
        """The steps that the file has gained since the last time. A request comes once for each of its rows."""
        # Quotes inside a JSON string are escaped, so these words match only keys and whole values.
        for raw in self.rows:
            if (at := raw.find(b'"tool_result"', 0, HEAD_BYTES)) >= 0 and b'"user"' in raw[:at]:
                yield from self._tool_result(raw, at)
                continue
            is_message = b'"assistant"' in raw or b'"user"' in raw
            row = self.parse(raw) if is_message or _may_be_a_note(raw) else {}
            kind = row.get("type")
            if kind == "assistant":
                if step := self._response(row):
                    yield step
                continue
            if b"<task-notification>" in raw:  # it may be a prompt, an attachment or a queue's entry
                yield Notification(raw)
            if kind == "user":
                yield self._message(Message(raw, self.parse, row))
            elif kind == "fork-context-ref":
                self._next_is_inherited = True
            elif row and (note := _note_in(row)):
                yield note
            elif (at := raw.find(b'"rendered":')) >= 0:  # a reminder, as the model gets it
                self.additions.append(Addition(max(1, raw.find(b'"renderedRole"', at) - at)))
            elif not row and b'"assistant"' in raw:
                self.unread += 1
            elif not self._request and b'"output_tokens"' in raw:
                self.has_foreign_usage = True

    def _tool_result(self, raw: bytes, start: int) -> Iterator[Step]:
        """These rows are most of the bytes, so they stay unparsed until someone asks."""
        end = raw.find(b'"uuid"', start)  # the rest of the row repeats the result for Claude Code's own use
        named = raw.find(b'"tool_use_id"')
        use = raw[named + 14 : named + 200].lstrip(b' "').partition(b'"')[0].decode("utf-8", "replace")
        size = (end if end > 0 else len(raw)) - start
        if raw.find(b'"image"', start, start + HEAD_BYTES) >= 0:
            size = min(size, IMAGE_BYTES)
        self.additions.append(Addition(size, use, name := self.tool_names.pop(use, None)))
        if name in messages.TOOLS_THAT_START and BUDGET_OPENING in raw[start : start + 100] and b'"is_error"' in raw:
            yield Denial()
        yield Message(raw, self.parse)

    def _message(self, message: Message) -> Message:
        for block in message.results:
            use = str(block.get("tool_use_id"))
            self.additions.append(Addition(len(str(block.get("content"))) + 1, use, self.tool_names.pop(use, None)))
        if message.words:
            self.additions.append(Addition(len(message.words)))
        return message

    def _response(self, row: Json) -> Request | Failure | None:
        message = values.mapping(row.get("message"))
        if row.get("isApiErrorMessage") is True:
            return Failure(row)
        if message.get("model") == "<synthetic>":
            return None
        request, earlier = Request(row, message), self._request
        # The rows of one response mostly repeat its usage.
        if earlier and request.is_billed_like(earlier):
            request.usage = earlier.usage
        else:
            request.usage = messages.usage_of(
                message.get("usage"), message.get("model"), row.get("requestedModel"), request.stop_reason
            )
        if earlier and request.continues(earlier):
            request.key, request.before, request.is_inherited = earlier.key, earlier.before, earlier.is_inherited
        else:
            request.key, request.before, self.additions = request.own_key(), self.additions, []
        for use in request.tool_uses:
            self.tool_names[values.text(use.get("id"))] = _tool_name(use)
            self._next_is_inherited |= self._forked_by is not None and use.get("id") == self._forked_by
        if self._next_is_inherited:
            request.is_inherited, self._next_is_inherited, self._forked_by, self.unread = True, False, None, 0
        self.unread += not request.usage and not request.is_inherited
        self._request = request
        return request


def _tool_name(use: Json) -> str | None:
    """A model can make up a name with a path or a command in it, and names are logged."""
    name = values.text(use.get("name")) or ""
    return name if len(name) <= 128 and name.replace("-", "_").isidentifier() else None


def _note_in(row: Json) -> Note | Halt | None:
    if row.get("type") in ("cost-state", "pr-link") or row.get("subtype") == "compact_boundary":
        return Note(row)
    attachment = values.mapping(row.get("attachment"))
    is_halt = attachment.get("type") == "hook_stopped_continuation" and "Tool" in str(attachment.get("hookEvent"))
    return Halt(row) if is_halt else None


def _may_be_a_note(raw: bytes) -> bool:
    head = raw[:HEAD_BYTES]
    return any(kind in head for kind in NOTES)
