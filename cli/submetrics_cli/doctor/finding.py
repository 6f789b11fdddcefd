"""What a check found."""

from typing import Literal, NamedTuple

RECENT_S = 7 * 24 * 3600


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "problem"]  # only a problem means that numbers are, or will be, wrong
    message: str
    fix: str | None = None
