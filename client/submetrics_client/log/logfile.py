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


def open_for_append(places: Places) -> BinaryIO:
    """Call this under the lock: users move and replace the log."""
    return open(files.open_private(places.log, os.O_RDWR | os.O_APPEND), "rb")


def mend_end(log: BinaryIO, places: Places) -> None:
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
