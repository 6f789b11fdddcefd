"""Reading a log's lines however it was saved, and keeping count of those that are damaged."""

import zlib
from codecs import BOM_UTF8
from collections.abc import Container, Iterator, Mapping
from functools import partial
from typing import IO, NamedTuple

import msgspec

from submetrics_collector.log.validity import MAX_LINE_BYTES

from . import lines
from .errors import UserError
from .lines import Line

MAX_NAMED = 20
BUFFER = 1 << 18


class Scan(msgspec.Struct):
    """How far a log has been read. A later process can go on from there."""

    size: int = 0
    crc: int = 0
    ends_in_newline: bool = True
    line_count: int = 0
    good_lines: int = 0
    damaged_lines: int = 0
    faults: list[str] = []  # of the first damaged lines
    refusal: str = ""  # why the file is no log, if it has no good line

    def read_on(self, file: IO[bytes]) -> Iterator[tuple[int, Line]]:
        """Each readable line with its offset. The file must stand at `size`."""
        for raw in iter(partial(file.readline, MAX_LINE_BYTES + 1), b""):
            offset, is_rest_of_line = self.size, not self.ends_in_newline
            self.size += len(raw)
            self.crc, self.ends_in_newline = zlib.crc32(raw, self.crc), raw.endswith(b"\n")
            if is_rest_of_line:
                continue
            self.line_count += 1
            try:
                if len(raw) > MAX_LINE_BYTES and not self.ends_in_newline:
                    raise ValueError("it is over 1 MB")
                line = lines.decode(raw)
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                self._note_damage(raw, error)
                continue
            self.good_lines += 1
            yield offset, line

    def still_holds(self, file: IO[bytes]) -> bool:
        """Whether the file starts with what was read, so that reading can go on where this leaves it."""
        left, crc = self.size, 0
        while left and (block := file.read(min(left, BUFFER))):
            left, crc = left - len(block), zlib.crc32(block, crc)
        return not left and crc == self.crc and (self.ends_in_newline or not file.read(1))

    def _note_damage(self, raw: bytes, error: Exception) -> None:
        if not raw.removeprefix(BOM_UTF8).strip():
            return
        self.damaged_lines += 1
        fault = f"line {self.line_count}: {error}"
        if len(self.faults) < MAX_NAMED:
            self.faults.append(fault)
        if b"\0" in raw[:100]:
            self.refusal = self.refusal or "it is compressed, binary or UTF-16, and a log is UTF-8 text"
        self.refusal = self.refusal or f"a log has one JSON object a line, but on {fault}"


class Skipped(NamedTuple):
    """The lines that could not be read: all are counted, and the first are named."""

    count: int  # type: ignore[assignment]
    named: list[str]
    unnamed: int


def skipped_in(scans: Mapping[str, Scan], optional: Container[str] = ()) -> Skipped:
    """Raises `UserError` for a file that is no log, unless it is optional."""
    causes: list[tuple[str, int]] = []  # each with the number of lines that it explains
    for path, scan in scans.items():
        if scan.good_lines or not scan.refusal:
            causes += [(f"{path}, {fault}", 1) for fault in scan.faults]
            continue
        refusal = f"{path} is not a submetrics log: {scan.refusal}"
        if path not in optional:
            raise UserError(refusal)
        causes.append((refusal, scan.damaged_lines))
    count, named = sum(scan.damaged_lines for scan in scans.values()), causes[:MAX_NAMED]
    return Skipped(count, [cause for cause, _ in named], count - sum(lines for _, lines in named))
