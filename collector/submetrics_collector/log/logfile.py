"""The log as a file: its lock, and appends that leave its end valid for jq."""

from __future__ import annotations

import fcntl
import os
import time

from .. import files, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from .places import Places

BLOCK = 64 * 1024


def lock(path: str, deadline: float) -> BinaryIO:
    """Take an flock, as the shell plugin does. Closing the result releases it."""
    pause = 0.001
    while True:
        file = open(path, "ab", buffering=0, opener=files.open_private)  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A lock on a file that has since been deleted keeps nobody out.
            if os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
                return file
        except (BlockingIOError, FileNotFoundError):
            pass
        file.close()
        if time.monotonic() + pause > deadline:
            raise TimeoutError(f"another process holds {path}")
        time.sleep(pause)
        pause = min(pause * 2, 0.03)


class Locked:
    """The log, open to append to, under its lock. It is opened only then, because users move and replace it."""

    def __init__(self, places: Places, deadline: float) -> None:
        self._places = places
        self._deadline = deadline
        self._open: list[BinaryIO] = []

    def __enter__(self) -> BinaryIO:
        try:
            for path in self._places.locks:
                self._open.append(lock(path, self._deadline))
            self._open.append(open(files.open_private(self._places.log, os.O_RDWR | os.O_APPEND), "rb"))
        except BaseException:
            self.__exit__()
            raise
        return self._open[-1]

    def __exit__(self, *_: object) -> None:
        while self._open:
            self._open.pop().close()


def repair_end(log: BinaryIO, places: Places) -> None:
    """Finish a last line that lacks only its newline; move a torn one aside."""
    descriptor = log.fileno()
    start = size = os.fstat(descriptor).st_size
    if size == 0 or os.pread(descriptor, 1, size - 1) == b"\n":
        return
    newline = -1
    while start and newline < 0:
        end, start = start, max(0, start - BLOCK)
        newline = os.pread(descriptor, end - start, start).rfind(b"\n")
    start += newline + 1
    last = os.pread(descriptor, size - start, start)
    if values.parse(last):
        append(log, b"\n")
        return
    with open(places.torn, "ab", opener=files.open_private) as aside:
        aside.write(last + b"\n")
    os.ftruncate(descriptor, start)


def append(log: BinaryIO, data: bytes) -> None:
    """Write all of `data` or none of it."""
    descriptor = log.fileno()
    written = 0
    try:
        while written < len(data):
            written += os.write(descriptor, data[written:])
    except BaseException:
        if written:
            os.ftruncate(descriptor, max(0, os.fstat(descriptor).st_size - written))
        raise
