"""The rows of a file that is still being written, each read once."""

from __future__ import annotations

from .. import files, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

BUFFER = 256 * 1024
REQUEST_COPY = b'{"type":"api-request'  # large rows that repeat what was sent, messages included


class Rows:
    def __init__(self, path: str | None, position: int = 0) -> None:
        self.path = path
        self.position = position
        self._earlier_bytes = 0
        self.unfinished = b""  # the start of a row that is half written

    def __iter__(self) -> Iterator[bytes]:
        """The rows that are new since the last time, unparsed. A missing file has none."""
        if self.path is None:
            return
        try:
            file = open(self.path, "rb", buffering=BUFFER)  # noqa: SIM115
        except (FileNotFoundError, NotADirectoryError):
            return
        with file:
            file.seek(self.position + len(self.unfinished))
            for piece in file:
                row, self.unfinished = self.unfinished + piece, b""
                if not row.endswith(b"\n") and not (row.endswith(b"}") and values.parse(row)):
                    self.unfinished = row
                    return
                self.position += len(row)
                if not row.startswith(REQUEST_COPY):
                    yield row

    def go_on_in(self, path: str) -> None:
        """For a transcript that continues in another file."""
        self._earlier_bytes, self.path, self.position, self.unfinished = self.size, path, 0, b""

    def waiting(self) -> int:
        """How many bytes the file has gained."""
        return max(0, files.stat(self.path or "").size - self.position - len(self.unfinished))

    @property
    def size(self) -> int:
        return self._earlier_bytes + self.position + len(self.unfinished)
