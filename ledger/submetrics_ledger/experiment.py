"""Judging an experiment: each variant of a skill beside the first, in cost and in quality."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .comparison import Comparison, compare
from .intervals import passes_clearly_less
from .prices import Prices
from .runs import Run
from .scopes import Scope

FAVOURABLE = ("cheaper", "no clear change")
FEWER_PASSES = "it passed less often, though that could be chance"
NEVER_STARTED = "the skill started in no run, so the figures are not its own"
TASKS_MISSING = "some prompts or cases were not compared"


class Trial(NamedTuple):
    """A run that tells something of the skill."""

    run: Run
    passed: bool | None  # None without a check


class Judged(NamedTuple):
    variant: str
    runs: list[Run]
    passed: int | None
    comparison: Comparison | None = None  # with the first variant
    points: float | None = None  # of a subscription's five hours, for a finished run


def judge(trials: Mapping[str, Sequence[Trial]], prices: Prices, tasks: int = 1) -> list[Judged]:
    """`tasks` is the number of prompts that were planned."""
    before, *others = (_judged(variant, own) for variant, own in _with_equal_tasks(trials).items())
    return [before, *(each._replace(comparison=_compared(before, each, prices, tasks)) for each in others)]


def _with_equal_tasks(trials: Mapping[str, Sequence[Trial]]) -> Mapping[str, Sequence[Trial]]:
    """The cap or a void run can leave one variant with more runs of an expensive prompt than another has."""
    counts = [Counter(each.run.task for each in own) for own in trials.values() if own]
    tasks = {task for count in counts for task in count}
    if len(tasks) < 2:
        return trials
    shared = {task: min(count[task] for count in counts) for task in tasks}
    return {
        variant: [trial for task in tasks for trial in [each for each in own if each.run.task == task][: shared[task]]]
        for variant, own in trials.items()
    }


def _judged(variant: str, trials: Sequence[Trial]) -> Judged:
    runs = [run._replace(is_finished=run.is_finished and passed is not False) for run, passed in trials]
    checks = [passed for _, passed in trials if passed is not None]
    return Judged(variant, runs, sum(checks) if checks else None)


def _compared(before: Judged, after: Judged, prices: Prices, tasks: int) -> Comparison:
    compared = compare(before.runs, after.runs, Scope.ALL, prices)
    if after.runs and (gap := _gap(before.runs, after.runs, tasks)):
        compared = compared._replace(doubt=gap)
        if compared.verdict in FAVOURABLE:
            compared = compared._replace(verdict="incomplete", interval=None)
    if before.passed is None or after.passed is None:
        return compared
    if passes_clearly_less(after.passed, len(after.runs), before.passed, len(before.runs)):
        return compared._replace(verdict="worse", interval=None)
    if after.passed * len(before.runs) < before.passed * len(after.runs):
        verdict = "maybe worse" if compared.verdict in FAVOURABLE else compared.verdict
        return compared._replace(verdict=verdict, doubt=FEWER_PASSES)
    return compared


def _gap(before: Sequence[Run], after: Sequence[Run], tasks: int) -> str | None:
    if not any(run.skill for run in (*before, *after)):
        return NEVER_STARTED
    return TASKS_MISSING if len({run.task for run in after}) < tasks else None
