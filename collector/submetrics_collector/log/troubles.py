"""The hook may not speak, so it notes what went wrong in a bounded file."""

from __future__ import annotations

import time

from .. import clock, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .places import Places

MAX_BYTES = 64_000
REPEAT_S = 3600


def note(places: Places, trouble: str) -> None:
    """A trouble that lasts is noted once an hour, so that it does not push out the others."""
    words = " ".join(trouble[:500].split()).encode("utf-8", "replace").decode()
    if any(earlier == words and time.time() - when < REPEAT_S for when, earlier in read(places)[-20:]):
        return
    line = f"{clock.stamp(time.time())} {words}\n"
    try:
        if files.stat(places.troubles).size > MAX_BYTES:
            newer_half = files.read(places.troubles)[-MAX_BYTES // 2 :]
            files.replace(places.troubles, newer_half.partition(b"\n")[2])
        with open(places.troubles, "ab", opener=files.open_private) as file:
            file.write(line.encode())
    except OSError:
        return  # there is nowhere left to say it


def read(places: Places) -> list[tuple[float, str]]:
    """Each trouble with its time, oldest first."""
    lines = (line.partition(" ") for line in files.read(places.troubles).decode("utf-8", "replace").splitlines())
    return [(clock.seconds(when) or 0.0, trouble) for when, _, trouble in lines]


def note_faults(places: Places, faults: dict[str, str]) -> None:
    """Note and forget the files that could not be read."""
    while faults:
        note(places, "could not read {}: {}".format(*faults.popitem()))
