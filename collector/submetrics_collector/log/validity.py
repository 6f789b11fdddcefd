"""What a valid line is, and what a log is. A test holds the reports' decoder to the same rule."""

from __future__ import annotations

import json
import os
import stat

from .. import clock, values
from .fields import COUNT, FIELDS, FLAG, ID, OBJECT, TEXT, TIME, USAGE, USAGE_FIELDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from ..values import Json
    from .fields import Field

BOM = b"\xef\xbb\xbf"
MAX_LINE_BYTES = 1_000_000
IN_EVERY_LINE = {"ts", "session", "total_tokens"}  # also in the shell plugin's
NEVER_NULL = ("ts", "part", "status", "accuracy", "kind")
BY_NAME = {field.name: field for field in FIELDS}
LINES_SAMPLED = 100
LINE_START = b'{"ts":"'


class NotALogError(OSError):
    pass


def read_line(raw: bytes) -> Json:
    """Empty for a line that reports skip, which so does not count as logged."""
    try:
        line = json.loads(raw.removeprefix(BOM).decode(), parse_constant=int) if len(raw) <= MAX_LINE_BYTES + 1 else {}
        if b"\\ud" in raw.lower():
            json.dumps(line, ensure_ascii=False).encode()  # fails for half of a surrogate pair
    except (ValueError, RecursionError):
        return {}
    return line if isinstance(line, dict) and not invalid_field(line) else {}


def invalid_field(line: Json) -> str | None:
    if missing := IN_EVERY_LINE - line.keys():
        return min(missing)
    for name, value in line.items():
        if name in NEVER_NULL if value is None else name in BY_NAME and not _fits(BY_NAME[name], value):
            return name
    return None


def _fits(field: Field, value: object) -> bool:
    if field.holds == TIME:
        return clock.is_timestamp(value)
    if field.holds == COUNT:
        return type(value) is int and 0 <= value <= values.MAX_COUNT
    if field.holds == OBJECT:
        return isinstance(value, dict)
    if field.holds == FLAG:
        return isinstance(value, bool)
    if field.holds == USAGE:
        return isinstance(value, list) and all(map(_is_entry, value))
    # A later release may add a status, so any value of the right type will do.
    return type(value) is (str if field.holds in (ID, TEXT) else type(field.holds[0]))


def _is_entry(entry: object) -> bool:
    return isinstance(entry, dict) and all(
        _fits(field, entry[field.name]) or (entry[field.name] is None and field.holds == TEXT)
        for field in USAGE_FIELDS
        if field.name in entry
    )


def refuse_if_no_log(file: BinaryIO, path: str) -> None:
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode) or not is_log(file):
        raise NotALogError(f"{path} is not a submetrics log, so it was left as it is")


def is_log(file: BinaryIO) -> bool:
    """It is empty, or its first line or most of its first lines are those of a log, whole or torn."""
    start = os.pread(file.fileno(), MAX_LINE_BYTES, 0).removeprefix(BOM).lstrip(b"\0 \t\r\n")
    lines = [raw for raw in start.split(b"\n", LINES_SAMPLED)[:LINES_SAMPLED] if raw.strip()]
    if not lines:
        return os.fstat(file.fileno()).st_size <= MAX_LINE_BYTES
    if b"\0" in lines[0].rstrip(b"\0")[:200]:  # an archive can hold a log's lines as they are
        return False
    return _is_ours(lines[0]) or 2 * sum(map(_is_ours, lines)) >= len(lines)


def _is_ours(raw: bytes) -> bool:
    line = values.parse(raw)
    return (
        line.keys() >= IN_EVERY_LINE
        if line
        else LINE_START.startswith(raw.strip().replace(b" ", b"")[: len(LINE_START)])
    )
