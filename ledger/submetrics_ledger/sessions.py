"""What the calls of one session add up to."""

from collections import Counter, defaultdict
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


def stand_in_title(calls: list[Call]) -> str | None:
    """For a session with no title: the branch and the skill that it spent the most on."""
    return " · ".join(filter(None, (_most_expensive(calls, "branch"), _most_expensive(calls, "skill")))) or None


def _most_expensive(calls: list[Call], field: str) -> str | None:
    """Tokens decide where nothing has a price."""
    dollars, tokens = defaultdict[str, float](float), Counter[str]()
    for call in calls:
        for piece in call.pieces or (call.sums,):
            if name := piece.field(field, call.line):
                dollars[name] += piece.dollars
                tokens[name] += piece.total_tokens
    return max(sorted(dollars), key=lambda name: (dollars[name], tokens[name]), default=None)
