"""The one reader of transcripts. It turns rows into steps, and everything else is a fold over those.

Claude Code repeats rows, and now and then rewrites a file. So a row is known by its id, and never by its place or time.
"""

from __future__ import annotations

import zlib

from .. import values
from . import messages
from .rows import Rows
from .steps import (
    MESSAGES,
    SUMMARY,
    TOOLS,
    Addition,
    Damage,
    Denial,
    Failure,
    Halt,
    Message,
    Naming,
    Note,
    Notification,
    Progress,
    Request,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..values import Json, Parser
    from .steps import Step

NOTES = (b'"fork-context-ref"', b'"cost-state"', b'"pr-link"', b'"compact_boundary"', b'"hook_stopped_continuation"')
NAMINGS = (b'{"type":"custom-title"', b'{"type":"ai-title"', b'{"type":"summary"')
SHAPE = b'"api-request-shape"'
LISTINGS = (b'"agent_listing_delta"', b'"mcp_instructions_delta"', b'"deferred_tools_delta"')  # they can come late
BUDGET_OPENING = messages.BUDGET_OPENING.encode()
BOM = "\ufeff".encode()
ROW_START = b'{"parentUuid":'
PLAIN_STATE = ("_has_opened", "_tool_names", "_keys", "_seen", "_is_repeating")
HEAD_BYTES = 600  # a tool result or a note says what it is this early in its row
TAIL_BYTES = 1000  # and a response this late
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
        self._has_opened = False  # by a request with counts. One that a compaction kept has none in a fork
        self._tool_names: dict[object, str | None] = {}  # by tool use, until its result comes
        self._additions: list[Addition] = []  # since the latest request
        self._keys: dict[
            str, str
        ] = {}  # of the requests so far, by their ids. With the counts, if those ids came before
        self._seen: set[str] = set()  # the other rows that gave a step, except tool results
        self._is_repeating = False  # the latest row with an id had come before

    def saved(self) -> Json:
        """What another reader needs to go on from here."""
        return {
            "rows": (self.rows.position, self.rows.mark),
            "request": self._request and self._request.saved(),
            "additions": [(each.size, each.cause) for each in self._additions],
            "plain": {name: getattr(self, name) for name in PLAIN_STATE},
        }

    def restore(self, saved: Json) -> None:
        self.rows.position, self.rows.mark = saved["rows"]
        self._request = saved["request"] and Request.restored(saved["request"])
        self._additions = [Addition(*each) for each in saved["additions"]]
        vars(self).update(saved["plain"])

    def __iter__(self) -> Iterator[Step]:
        """The steps that the file has gained since the last time. A request comes once for each of its rows."""
        # Quotes inside a JSON string are escaped, so these words match only keys and whole values.
        for raw in self.rows:
            head = raw[:HEAD_BYTES]
            # After a crash, the next row is written onto the end of a torn one.
            if (torn := head.rfind(ROW_START)) > 0 and _may_hide_a_response(head[:torn]):
                yield from self._damage(raw)
            if b'"progress"' in head and _is_progress(head):
                if b'"agent_progress"' in raw:
                    yield Progress(raw)
            elif SHAPE in head[:40]:
                self._take_shape(raw)
            elif raw.startswith(NAMINGS) and (row := self.parse(raw)):  # repeats count, as a title can be changed back
                yield Naming(row)
            elif (at := head.find(b'"tool_result"')) >= 0 and _is_plain_result(raw, at):
                yield from self._tool_result(raw, at)
            else:
                is_message = b'"assistant"' in raw or b'"user"' in raw
                row = self.parse(raw) if is_message or any(kind in head for kind in NOTES) else {}
                if row.get("type") != "assistant" or row.get("isApiErrorMessage") is True:
                    yield from self._other(raw, row)
                elif request := self._response(row):
                    yield request

    def _other(self, raw: bytes, row: Json) -> Iterator[Step]:
        kind = row.get("type")
        if b"<task-notification>" in raw:  # it may be a prompt, an attachment or a queue's entry
            yield Notification(raw)
        if kind in ("user", "assistant"):
            if not (uuid := values.text(row.get("uuid"))) or self._is_new(uuid):
                yield self._message(Message(raw, self.parse, row)) if kind == "user" else Failure(row)
        elif kind == "fork-context-ref":
            self._next_is_inherited |= self._is_new(_name_of(raw))
        elif row and (note := _note_in(row)):
            if self._is_new(values.text(row.get("uuid")) or _name_of(raw)):
                yield note
        elif not row and _may_hide_a_response(raw):
            yield from self._damage(raw)
        elif (at := raw.find(b'"rendered":')) >= 0:  # a reminder, as the model gets it
            if not self._is_repeating:
                self._take_reminder(raw, max(1, raw.rfind(b'"renderedRole"', at) - at))
        elif not self._request and b'"output_tokens"' in raw:
            self.has_foreign_usage = True

    def _take_reminder(self, raw: bytes, size: int) -> None:
        if self._has_opened and not any(kind in raw[:HEAD_BYTES] for kind in LISTINGS):
            self._additions.append(Addition(size))
        else:
            from .opening import additions_in

            self._additions += additions_in(self.parse(raw), size)

    def _take_shape(self, raw: bytes) -> None:
        """The system prompt and the tools."""
        if not self._has_opened and not any(each.cause == TOOLS for each in self._additions):
            from .opening import additions_in

            self._additions += additions_in(self.parse(raw))

    def _damage(self, raw: bytes) -> Iterator[Damage]:
        if (name := _name_of(raw)) not in self._seen:
            self._seen.add(name)
            self.unread += 1
            yield Damage(name)

    @property
    def torn_end(self) -> Damage | None:
        """The last row, if it is half written and may be a response."""
        raw = self.rows.unfinished
        return Damage(_name_of(raw)) if _may_hide_a_response(raw) else None

    def _is_new(self, name: str) -> bool:
        self._is_repeating = name in self._seen
        self._seen.add(name)
        return not self._is_repeating

    def _tool_result(self, raw: bytes, start: int) -> Iterator[Step]:
        """These rows are most of the bytes, so they stay unparsed until someone asks."""
        end = raw.find(b'"uuid"', start)  # the rest of the row repeats the result for Claude Code's own use
        named = raw.find(b'"tool_use_id"')
        use = raw[named + 14 : named + 200].lstrip(b' "').partition(b'"')[0].decode("utf-8", "replace")
        if self._is_repeating and use not in self._tool_names:
            return
        size = (end if end > 0 else len(raw)) - start
        if raw.find(b'"image"', start, start + HEAD_BYTES) >= 0:
            size = min(size, IMAGE_BYTES)
        self._additions.append(Addition.of_tool(size, use, name := self._tool_names.pop(use, None)))
        if name in messages.TOOLS_THAT_START and BUDGET_OPENING in raw[start : start + 100] and b'"is_error"' in raw:
            yield Denial()
        yield Message(raw, self.parse, tool=name)

    def _message(self, message: Message) -> Message:
        for block in message.results:
            use = str(block.get("tool_use_id"))
            size = len(str(block.get("content"))) + 1
            self._additions.append(Addition.of_tool(size, use, self._tool_names.pop(use, None)))
        if message.words:
            self._additions.append(
                Addition(len(message.words), SUMMARY if message.row.get("isCompactSummary") else MESSAGES)
            )
        return message

    def _response(self, row: Json) -> Request | None:
        message = values.mapping(row.get("message"))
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
        is_known = self._give_key(request)
        if earlier and request.key == earlier.key:
            request.before, request.is_inherited = earlier.before, earlier.is_inherited
        elif is_known:
            request.before, request.is_repeat, self._is_repeating = [], True, True
            return request
        else:
            request.before, self._additions, self._is_repeating = self._additions, [], False
        self._has_opened |= any(request.counts)
        for use in request.tool_uses:
            self._tool_names[values.text(use.get("id"))] = _tool_name(use)
            self._next_is_inherited |= self._forked_by is not None and use.get("id") == self._forked_by
        if self._next_is_inherited:
            request.is_inherited, self._next_is_inherited, self._forked_by, self.unread = True, False, None, 0
        self.unread += not request.usage and not request.is_inherited
        self._request = request
        return request

    def _give_key(self, request: Request) -> bool:
        """Return whether a row of that request has come before."""
        ids = f"{request.id} {request.request_id}"
        own, first, earlier = f"{ids} {request.counts}", self._keys.get(ids), self._request
        # A row that is repeated may have lost its counts.
        is_first = first and (first == own or (request.request_id and request.is_blank))
        if known := first if is_first else self._keys.get(own):
            request.key = known
        else:
            goes_on = earlier and request.continues(earlier, is_next_row=not self._additions)
            request.key = self._keys[own if first else ids] = earlier.key if earlier and goes_on else own
        return bool(known)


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


def _is_progress(head: bytes) -> bool:
    before = head.partition(b'"progress"')[0]
    return before.rstrip(b" :").endswith(b'"type"') and b'"message"' not in before


def _is_plain_result(raw: bytes, at: int) -> bool:
    """Else it may hold a torn response too."""
    return b'"user"' in raw[:at] and b'"assistant"' not in raw[:at] and b'"assistant"' not in raw[-TAIL_BYTES:]


def _may_hide_a_response(raw: bytes) -> bool:
    """For a row that gave no object. It may have lost its start, or been torn before it said what it is."""
    if b'"assistant"' in raw:
        return True
    if (start := raw[:HEAD_BYTES].lstrip(BOM).lstrip()) and not start.startswith(b"{"):
        return b'"user"' not in raw.partition(ROW_START)[0]
    is_torn = bool(start) and raw[-4:].rstrip()[-1:] not in (b"}", b"")
    return is_torn and b'"user"' not in raw and b'"type"' not in raw.partition(b'"message"')[0]


def _name_of(raw: bytes) -> str:
    return f"{zlib.crc32(raw.strip()):08x}{len(raw.strip()):08x}"
