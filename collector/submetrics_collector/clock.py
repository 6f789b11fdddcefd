"""UTC timestamps to and from seconds, without the cost of importing `datetime`."""

from __future__ import annotations

import re
import time

RFC_3339 = r"\d{4}-\d\d-\d\d[Tt ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):?[0-5]\d)"


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def milliseconds(seconds: float | None) -> int | None:
    return round(seconds * 1000) if seconds else None


def seconds(timestamp: object) -> float | None:
    """Read `2026-02-07T12:00:00.123Z`, or the same with an offset such as `+09:00`."""
    if not isinstance(timestamp, str):
        return None
    try:
        year, month, day = map(int, timestamp[:10].split("-"))
        of_day, sign, offset = timestamp[11:].partition("+" if "+" in timestamp else "-")
        hour, minute, second = map(float, of_day.rstrip("Zz").split(":"))
        if sign:
            minute -= int(f"{sign}1") * (int(offset[:2]) * 60 + int(offset[2:].lstrip(":") or 0))
    except ValueError:
        return None
    if not 0 < month < 13:
        return None
    if month < 3:  # with March first, the leap day ends the year
        year, month = year - 1, month + 12
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month - 457) // 5 + day - 719469
    result = days * 86400 + hour * 3600 + minute * 60 + second
    return result if 0 <= result < 2**37 else None


def are_on_other_days(one: object, other: object) -> bool:
    """Of two timestamps. Reports go by the local day, and rates by the day in UTC."""
    if str(one)[:16] == str(other)[:16]:  # the same minute
        return False
    first, second = seconds(one), seconds(other)
    if first is None or second is None:
        return False
    return first // 86400 != second // 86400 or time.localtime(first)[:3] != time.localtime(second)[:3]


def is_timestamp(value: object) -> bool:
    """Whether it is a real moment with a time zone."""
    if not isinstance(value, str) or not value.isascii():
        return False
    if stamp(seconds(value) or 0) == value:  # as we write it, which spares the hook from compiling the pattern
        return True
    if not re.fullmatch(RFC_3339, value):
        return False
    year, month, day = map(int, value[:10].split("-"))
    midnight = f"{2000 + year % 400}-{month:02}-{day:02}T00:00:00Z"  # the calendar repeats every 400 years
    return year > 0 and stamp(seconds(midnight) or 0) == midnight
