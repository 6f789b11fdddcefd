"""Small private files that may be missing, and that others read while we write."""

from __future__ import annotations

import os
from stat import S_ISDIR, S_ISREG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO


def open_regular(path: str, buffering: int = -1) -> BinaryIO:
    """Open a file to read. Unlike `open`, it never waits for a FIFO, and raises nothing but `OSError`."""
    if "\0" in path:
        raise FileNotFoundError(path)
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    if not S_ISREG(mode := os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(None, "Is a directory" if S_ISDIR(mode) else "Not a regular file", path)
    return open(descriptor, "rb", buffering)


def read(path: str) -> bytes:
    try:
        with open_regular(path) as file:
            return file.read()
    except OSError:
        return b""


def blocks(path: str) -> Iterator[bytes]:
    """Each ends where a line does."""
    try:
        with open_regular(path) as file:
            yield from iter(lambda: file.read(1 << 20) + file.readline(), b"")
    except OSError:
        return


def holds(path: str, words: bytes) -> bool:
    return any(words in block for block in blocks(path))


def names(folder: str, faults: dict[str, str] | None = None) -> list[str]:
    """A folder that is there but cannot be listed is noted in `faults`."""
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return []
    except OSError as error:
        if faults is not None:
            faults[folder] = error.strerror or str(error)
        return []


class Stat:
    def __init__(self, size: int, changed: float) -> None:
        self.size = size
        self.changed = changed


def stat(path: str, *, with_ctime: bool = False) -> Stat:
    """Zeros for a missing file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return Stat(0, 0.0)
    return Stat(found.st_size, max(found.st_mtime, found.st_ctime) if with_ctime else found.st_mtime)


def make_folder(path: str) -> None:
    """Unlike `os.makedirs`, keep the parents that this makes private too."""
    if not os.path.isdir(path):
        make_folder(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """Open a file for its owner alone, making it and its folder if need be."""
    make_folder(os.path.dirname(path))
    return os.open(path, flags | os.O_CREAT, 0o600)


def replace(path: str, data: bytes) -> None:
    """Write a file so that no reader sees half of it."""
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        remove(draft)
        raise


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        return
