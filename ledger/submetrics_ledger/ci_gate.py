"""Two logs side by side, skill by skill, and whether that passes a limit."""

from collections.abc import Iterable, Mapping
from enum import IntEnum

from .comparison import BY_DIRECTION, MIN_RUNS, Comparison, compare
from .prices import Prices
from .runs import Run, cost_per_run, everyday, finished
from .scopes import Scope

RunsBySkill = Mapping[str | None, list[Run]]


class Outcome(IntEnum):
    """Each is also an exit code."""

    PASSED = 0
    FAILED = 1
    NOT_JUDGED = 3


def comparisons_of(before: RunsBySkill, after: RunsBySkill, scope: Scope, prices: Prices) -> dict[str, Comparison]:
    """All of a skill's runs on one side are taken as one version."""
    skills = sorted(filter(None, {*before, *after}))
    sides = {name: (everyday(before.get(name, [])), everyday(after.get(name, []))) for name in skills}
    return {name: compare(old, new, scope, prices) for name, (old, new) in sides.items() if old or new}


def is_over(compared: Comparison, limit: float) -> bool:
    """Whether the figure rose by more than the limit, clearly or not."""
    if compared.change is not None:
        return compared.change > limit
    was, now = (cost_per_run(side, compared.scope) for side in (compared.before, compared.after))
    return bool(was and now and was.usd == 0 and now.usd)


def outcome_of(compared: Comparison, limit: float) -> Outcome | None:
    """None for a skill that has no baseline to be held to, and shows no rise and no fault."""
    if compared.verdict == "worse" or (compared.after and not finished(compared.after)):
        return Outcome.FAILED
    if is_over(compared, limit):
        return Outcome.FAILED if compared.verdict == "dearer" else Outcome.NOT_JUDGED
    if compared.doubt and compared.after:
        return Outcome.NOT_JUDGED
    if compared.verdict in BY_DIRECTION.values():
        return Outcome.PASSED
    return Outcome.NOT_JUDGED if len(compared.before) >= MIN_RUNS else None


def outcome_of_all(comparisons: Iterable[Comparison], limit: float) -> Outcome:
    """A gate that saw nothing must not pass."""
    outcomes = {outcome_of(each, limit) for each in comparisons}
    worst_first = (Outcome.FAILED, Outcome.NOT_JUDGED, Outcome.PASSED)
    return next((each for each in worst_first if each in outcomes), Outcome.NOT_JUDGED)
