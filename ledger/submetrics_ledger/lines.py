"""Reading the lines of a log, of any release and however it was saved."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import IO, Annotated

import msgspec

from .errors import UserError
from .record import Count

MAX_LINE_BYTES = 1_000_000
MAX_NAMED = 20
BUFFER = 1 << 18


class Usage(msgspec.Struct, gc=False):
    model: str | None = None
    speed: str | None = None
    region: str | None = None
    prompt_over: Count = 0
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    cache_write_1h_tokens: Count = 0
    web_searches: Count = 0

    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens


class Line(msgspec.Struct, gc=False):
    """More forgiving than a record: the shell plugin wrote fewer fields, and a later release may write more."""

    ts: Annotated[datetime, msgspec.Meta(tz=True)]
    session: str | None
    total_tokens: Count | None
    cwd: str | None = None
    model: str | None = None
    subagent_type: str | None = None
    skill: str | None = None
    description: str | None = None
    duration_ms: Count | None = None
    v: int | None = None
    agent_id: str | None = None
    parent_agent_id: str | None = None
    part: int = 1
    status: str = "completed"
    attributed_skill: str | None = None
    project: str | None = None
    prompt_id: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    requests: Count | None = None
    accuracy: str = "unknown"
    usage: tuple[Usage, ...] | None = None
    skill_version: str | None = None


class Skipped:
    """The lines that could not be read: all are counted, and the first are named."""

    def __init__(self) -> None:
        self.count = 0
        self.named: list[str] = []
        self.unnamed = 0

    def add(self, cause: str, count: int = 1) -> None:
        self.count += count
        if len(self.named) < MAX_NAMED:
            self.named.append(cause)
        else:
            self.unnamed += count

    def extend(self, other: "Skipped") -> None:
        for cause in other.named:
            self.add(cause)
        self.count += other.unnamed
        self.unnamed += other.unnamed


_decode = msgspec.json.Decoder(Line).decode


def decode(raw: bytes) -> Line:
    line = _decode(raw.removeprefix(BOM_UTF8))
    return line if line.v or line.agent_id else _from_shell_plugin(line)


def main_model(usage: Sequence[Usage]) -> str | None:
    if len(usage) > 1:
        return max(usage, key=Usage.tokens).model
    return usage[0].model if usage else None


def at(file: IO[bytes], offset: int) -> bytes:
    """The JSON of the line that starts there."""
    file.seek(offset)
    return file.readline().removeprefix(BOM_UTF8).strip()


def read(file: IO[bytes], path: str, skipped: Skipped, *, is_optional: bool = False) -> Iterator[tuple[int, Line]]:
    """Each readable line with its offset. Raises `UserError` for a file that is no log, unless it is optional."""
    end, any_good, refusal = 0, False, ""
    own = Skipped()
    for number, raw in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
        start, end = end, end + len(raw)
        try:
            if len(raw) > MAX_LINE_BYTES and not raw.endswith(b"\n"):
                end += _skip_rest_of_line(file)
                raise ValueError("it is over 1 MB")
            line = decode(raw)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            if raw.removeprefix(BOM_UTF8).strip():
                refusal = refusal or f"{path} is not a submetrics log: {_fault(raw, number, error)}"
                own.add(f"{path}, line {number}: {error}")
            continue
        any_good = True
        yield start, line
    if any_good or not refusal:
        skipped.extend(own)
    elif is_optional:
        skipped.add(refusal, own.count)
    else:
        raise UserError(refusal)


def _skip_rest_of_line(file: IO[bytes]) -> int:
    length = 0
    while piece := file.readline(BUFFER):
        length += len(piece)
        if piece.endswith(b"\n"):
            break
    return length


def _fault(raw: bytes, number: int, error: Exception) -> str:
    if b"\0" in raw[:100]:
        return "it is compressed, binary or UTF-16, and a log is UTF-8 text"
    return f"a log has one JSON object a line, but on line {number}: {error}"


def _from_shell_plugin(line: Line) -> Line:
    line.accuracy = "unknown" if line.total_tokens is None else "reported"
    line.attributed_skill, line.project = line.skill, line.project or line.cwd
    line.model = None if line.model == "not-specified" else line.model
    line.subagent_type = None if line.subagent_type == "unknown" else line.subagent_type
    if line.skill and line.description:
        line.description = line.description.lstrip().removeprefix(f"[{line.skill}]").strip()
    return line
