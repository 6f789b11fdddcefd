"""The one reader of transcripts. It turns rows into steps, and everything else is a fold over those."""

from __future__ import annotations

from .. import values
from . import messages
from .rows import Rows
from .steps import Failure, Message, Note, Notification, Request, ToolResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..values import Json, Parser
    from .steps import Step

NOTES = (b'"fork-context-ref"', b'"cost-state"', b'"pr-link"', b'"compact_boundary"')
HEAD_BYTES = 600  # a tool result or a note says what it is this early in its row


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
        self._tool_names: dict[object, str | None] = {}  # by tool use, until its result comes
        self._results: list[ToolResult] = []  # since the latest request

    def __iter__(self) -> Iterator[Step]:
        """The steps that the file has gained since the last time. A request comes once for each of its rows."""
        # Quotes inside a JSON string are escaped, so these words match only keys and whole values.
        for raw in self.rows:
            if (at := raw.find(b'"tool_result"', 0, HEAD_BYTES)) >= 0 and b'"user"' in raw[:at]:
                yield self._tool_result(raw)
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
                yield Message(raw, self.parse, row)
            elif kind == "fork-context-ref":
                self._next_is_inherited = True
            elif kind in ("cost-state", "pr-link") or row.get("subtype") == "compact_boundary":
                yield Note(row)
            elif not row and b'"assistant"' in raw:
                self.unread += 1
            elif not self._request and b'"output_tokens"' in raw:
                self.has_foreign_usage = True

    def _tool_result(self, raw: bytes) -> Message:
        """These rows are most of the bytes, so they stay unparsed until someone asks."""
        use = raw[:HEAD_BYTES].partition(b'"tool_use_id":"')[2].partition(b'"')[0].decode("utf-8", "replace")
        self._results.append(ToolResult(self._tool_names.pop(use, None), len(raw)))
        return Message(raw, self.parse)

    def _response(self, row: Json) -> Request | Failure | None:
        message = values.mapping(row.get("message"))
        if row.get("isApiErrorMessage") is True:
            return Failure(row)
        if message.get("model") == "<synthetic>":
            return None
        request, before = Request(row, message), self._request
        # The rows of one response mostly repeat its usage.
        if before and request.is_billed_like(before):
            request.usage = before.usage
        else:
            request.usage = messages.usage_of(
                message.get("usage"), message.get("model"), row.get("requestedModel"), request.stop_reason
            )
        if before and request.continues(before):
            request.key, request.results, request.is_inherited = before.key, before.results, before.is_inherited
        else:
            request.key, request.results, self._results = request.own_key(), self._results, []
        for use in request.tool_uses:
            self._tool_names[values.text(use.get("id"))] = use.get("name")
            self._next_is_inherited |= self._forked_by is not None and use.get("id") == self._forked_by
        if self._next_is_inherited:
            request.is_inherited, self._next_is_inherited, self._forked_by, self.unread = True, False, None, 0
        self.unread += not request.usage and not request.is_inherited
        self._request = request
        return request


def _may_be_a_note(raw: bytes) -> bool:
    head = raw[:HEAD_BYTES]
    return any(kind in head for kind in NOTES)
