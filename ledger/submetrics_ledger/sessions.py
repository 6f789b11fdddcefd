"""What the calls of one session add up to."""

from collections import Counter
from typing import NamedTuple

from .call import Call
from .summary import Sums, sums_of


class SessionSums(NamedTuple):
    project: str | None
    started: float
    ended: float
    sums: Sums
    person: str | None


def session_sums(calls: list[Call]) -> SessionSums:
    """From the start of its first work to the end of its last, in the project that most of it ran in."""
    [(project, _)] = Counter(call.project for call in calls).most_common(1)
    started, ended = min(call.started for call in calls), max(call.ended for call in calls)
    person = next((call.person for call in calls if call.person), None)
    return SessionSums(project, started, ended, sums_of(calls, calls[0].session), person)
