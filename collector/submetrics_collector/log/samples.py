"""The file beside the log that holds what is known of a subscription's limits. docs/limits.md has its format."""

from __future__ import annotations

import os

from .. import files, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json


def read(path: str, last_bytes: int | None = None, containing: bytes = b"") -> list[Json]:
    """In the order of their times."""
    try:
        with files.open_regular(path) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - last_bytes) if last_bytes else 0)
            data = file.read()
    except OSError:
        return []
    if containing not in data:  # the daemon asks at each check of a budget, and this is the usual answer
        return []
    found = (values.parse(raw) for raw in data.split(b"\n") if containing in raw)
    return sorted((each for each in found if is_figure(each.get("time"))), key=lambda each: each["time"])


def append(path: str, sample: Json) -> None:
    with open(files.open_private(path, os.O_RDWR | os.O_APPEND), "ab", buffering=0) as file:
        is_torn = (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" * is_torn + values.encode(sample) + b"\n")  # in one write, so it needs no lock


def is_figure(value: object) -> bool:
    number = values.number(value)
    return number is not None and number < 2**37
