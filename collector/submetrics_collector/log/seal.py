"""Telling whether anyone but a commit has written the log.

Each commit leaves the log's size and times beside it. If they differ at the next, a person may have edited it, so a
new generation begins, and the checkpoints of the old one are rebuilt.
"""

from __future__ import annotations

import os

from .. import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from .places import Places

DIGITS = 16  # of a generation


def generation(places: Places) -> str:
    return files.read(places.seal)[:DIGITS].decode("ascii", "replace")


def is_intact(places: Places, log: BinaryIO) -> bool:
    """Call this under the lock."""
    return files.read(places.seal)[DIGITS:] == _marks(log)


def new_generation() -> str:
    return os.urandom(DIGITS // 2).hex()


def renew(places: Places, log: BinaryIO, current: str) -> None:
    try:
        with open(files.open_private(places.seal, os.O_WRONLY), "wb") as file:  # in place: a rename costs a flush
            file.write(current.encode("ascii", "replace") + _marks(log))
            file.truncate()
    except OSError:
        return  # the old seal no longer fits, which costs a rebuild


def _marks(log: BinaryIO) -> bytes:
    found = os.fstat(log.fileno())
    return b" %d %d %d %d" % (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
