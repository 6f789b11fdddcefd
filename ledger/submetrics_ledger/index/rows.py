"""The rows of the index: one for each part and model of a call."""

from collections.abc import Iterator

import msgspec

from ..call import Call
from ..side import is_total
from .logs import Place

# The kinds of the rows that no scope counts.
NO_SIDE, UNKNOWN_SIDE, LACKS_LINES, TWIN = "no side", "unknown side", "lacks lines", "twin"


class Held(msgspec.Struct, gc=False):
    """Where a call's lines are."""

    key: str
    log: int  # its number in `Logs`
    offset: int  # of the first part
    later_parts: str  # the log and offset of each
    is_copy: bool  # it does not count, but may once its log has grown
    person: str | None

    @property
    def places(self) -> list[Place]:
        numbers = list(map(int, self.later_parts.split()))
        return [(self.log, self.offset), *zip(numbers[::2], numbers[1::2], strict=True)]


class Row(Held, kw_only=True, gc=False):
    # The same in all rows of a call.
    side_line: str  # for a total, the line that its remainder makes. It stands in for the line in the log
    kind: str
    is_total: bool
    is_shell: bool  # written by the shell plugin
    is_split: bool  # it lacks an earlier part
    is_alone: bool  # the call has no other row
    pieces: int
    last_part: int
    started_ms: int | None
    call_ended: float
    session: str | None
    prompt_id: str | None
    title: str | None
    description: str | None
    is_tagged: bool
    subagent_type: str | None
    status: str
    over_budget: bool | None
    lacks_lines: bool | None
    unpriced_model: str | None
    inexact_calls: int
    uncounted_calls: int
    failures: bool
    interrupted: bool
    unknown_status: bool
    # Of this piece.
    piece: int
    part: int
    project: str | None
    skill: str | None
    branch: str | None
    pr: str | None  # as it was logged
    ended: float
    model: str | None
    model_id: str | None
    dollars: str  # as text, because SQLite would round a number that it joins to others
    unpriced_tokens: int
    total_tokens: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    denied_calls: int


def rows_of(call: Call, held: Held, kind: str, side_line: str = "") -> Iterator[Row]:
    line, pieces = call.line, call.pieces or (call.sums,)
    for number, piece in enumerate(pieces):
        yield Row(
            *msgspec.structs.astuple(held),
            side_line=side_line,
            kind=kind,
            is_total=is_total(line),
            is_shell=not line.agent_id,
            is_split=line.part > len(call.parts) and not is_total(line),
            is_alone=not call.pieces,
            pieces=len(pieces),
            last_part=line.part,
            started_ms=line.started_ms,
            call_ended=call.ended,
            session=line.session,
            prompt_id=line.prompt_id,
            title=line.title,
            description=line.description,
            is_tagged=call.is_tagged,
            subagent_type=line.subagent_type,
            status=line.status,
            over_budget=line.over_budget,
            lacks_lines=line.lacks_lines or kind == LACKS_LINES,
            unpriced_model=call.unpriced_model,
            inexact_calls=call.spent.inexact_calls,
            uncounted_calls=call.spent.uncounted_calls,
            failures=line.status == "failed",
            interrupted=line.status == "interrupted",
            unknown_status=line.status == "unknown",
            piece=number,
            part=piece.part,
            project=piece.field("project", line),
            skill=piece.field("skill", line),
            branch=piece.field("branch", line),
            pr=piece.field("pr", line),
            ended=piece.ended,
            model=piece.model,
            model_id=piece.model_id,
            dollars=msgspec.json.encode(piece.dollars).decode(),
            unpriced_tokens=piece.unpriced_tokens,
            total_tokens=piece.total_tokens,
            input_tokens=piece.input_tokens,
            output_tokens=piece.output_tokens,
            cache_read_tokens=piece.cache_read_tokens,
            cache_write_tokens=piece.cache_write_tokens,
            denied_calls=piece.denied_calls,
        )
