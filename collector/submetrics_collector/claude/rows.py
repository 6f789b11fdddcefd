"""The rows of files that are still being written, each read once."""

from __future__ import annotations

import os
import time
import zlib

from .. import files, values
from ..context import NO_LIMIT, LeftToHookError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

    from ..context import Context
    from ..values import Json

BUFFER = 256 * 1024
MARK_BYTES = 100  # a row starts with the id of the one before it
REQUEST_COPY = (b'{"type":"api-request"', b'{"type":"api-request-blob"')  # they repeat the messages that were sent


class Rows:
    def __init__(self, path: str | None, context: Context | None = None) -> None:
        """Past the context's deadline, reading raises `TimeoutError`, and can go on later."""
        self.path = path
        self.position = 0
        self.mark: tuple[int, int] | None = None  # the length of the latest row, and a checksum of its start
        self.deadline, self.most_bytes = (context.deadline, context.most_bytes) if context else (NO_LIMIT, NO_LIMIT)
        self.unfinished = b""  # the start of a row that is half written

    def __iter__(self) -> Iterator[bytes]:
        """The rows that are new since the last time, unparsed. A missing file has none, and a rewritten one all."""
        try:
            file = files.open_regular(self.path or "", BUFFER)
        except (FileNotFoundError, NotADirectoryError):
            return
        with file:
            if not self._still_holds(file):
                self.position, self.mark, self.unfinished = 0, None, b""
            too_far = file.seek(self.size) + self.most_bytes
            for piece in file:
                if self.position > too_far:
                    raise LeftToHookError(f"{self.path} has too much that is new")
                if time.monotonic() > self.deadline:
                    raise TimeoutError(None, "too large to read in time", self.path)
                row, self.unfinished = self.unfinished + piece, b""
                if not row.endswith(b"\n") and not (row.endswith(b"}") and values.parse(row)):
                    self.unfinished = row
                    return
                self.position, self.mark = self.position + len(row), (len(row), zlib.crc32(row[:MARK_BYTES]))
                if not row.startswith(REQUEST_COPY):
                    yield row

    def _still_holds(self, file: BinaryIO) -> bool:
        if not self.mark:
            return True
        length, checksum = self.mark
        return zlib.crc32(os.pread(file.fileno(), min(length, MARK_BYTES), self.position - length)) == checksum

    def waiting(self) -> int:
        """How many bytes the file has gained."""
        return max(0, files.stat(self.path or "").size - self.size)

    @property
    def size(self) -> int:
        return self.position + len(self.unfinished)


class StoredRows(Rows):
    """A transcript that is put together from the rows of another."""

    def __init__(self) -> None:
        super().__init__(None)
        self.stored: list[bytes] = []

    def __iter__(self) -> Iterator[bytes]:
        rows, self.stored = self.stored, []
        self.position += sum(map(len, rows))
        yield from rows


def first_row(path: str | None) -> Json:
    """The row that opens a conversation. Rows of settings can come before it."""
    rows = (values.parse(raw) for raw in Rows(path) if b'"parentUuid"' in raw or b'"role"' in raw)
    return next((row for row in rows if "parentUuid" in row or "message" in row), {})


def member_of(raw: bytes, name: bytes) -> bytes:
    """The last text member of that name in a row, without parsing it."""
    at = raw.rfind(key := b'"%s":' % name)
    return raw[at + len(key) : at + 200].lstrip(b' "').partition(b'"')[0] if at >= 0 else b""
