"""The sessions that use none of a subscription's limits, such as one with an API key beside a subscriber's."""

from __future__ import annotations

from .. import files
from . import samples

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..values import Json

RECENT_BYTES = 1_000_000  # weeks of samples


class Outsiders:
    """A session can be resumed with another way to pay, so each has a history."""

    def __init__(self, found: Iterable[Json] = ()) -> None:
        self._changes: dict[object, list[Json]] = {}
        for each in found:
            if isinstance(each.get("has_limits"), bool) and isinstance(each.get("session"), str):
                self._changes.setdefault(each["session"], []).append(each)

    @classmethod
    def recent(cls, path: str) -> Outsiders:
        return cls(samples.read(path, RECENT_BYTES, containing=b'"has_limits"'))

    def include(self, session: str | None, time: float = float("inf")) -> bool:
        so_far = [each for each in self._changes.get(session, ()) if each["time"] <= time]
        return bool(so_far) and not so_far[-1]["has_limits"]


def note(path: str, time: float, session: str, *, has_limits: bool) -> None:
    """Store a change in how a session pays. Someone who has no samples is no subscriber, and stores nothing."""
    if files.stat(path).size and Outsiders.recent(path).include(session) == has_limits:
        samples.append(path, {"time": round(time, 3), "session": session, "has_limits": has_limits})
