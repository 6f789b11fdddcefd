"""UTC timestamps to and from seconds, without the cost of importing `datetime`."""

from __future__ import annotations

import time


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def seconds(timestamp: object) -> float | None:
    """Read `2026-02-07T12:00:00.123Z`."""
    if not isinstance(timestamp, str):
        return None
    try:
        year, month, day = map(int, timestamp[:10].split("-"))
        hour, minute, second = map(float, timestamp[11:].removesuffix("+00:00").rstrip("Z").split(":"))
    except ValueError:
        return None
    if month < 3:  # with March first, the leap day ends the year
        year, month = year - 1, month + 12
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month - 457) // 5 + day - 719469
    result = days * 86400 + hour * 3600 + minute * 60 + second
    return result if 0 <= result < 2**37 else None
