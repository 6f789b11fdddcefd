"""How sure a change is. For the cost per run, that is Welch's t interval on the logarithm of the ratio."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

MOST_MORE_RUNS = 10_000
# Student's t at 97.5%, as a series in one over the degrees of freedom. It is within 0.1% from four of them on.
T_SERIES = (1.95996, 2.37227, 2.82250, 2.55485, 1.58953)
CHANCE = 0.05
DECIMALS = 9  # so that the rounding of a sum makes no change


class Sample(NamedTuple):
    figure: float  # the cost per run
    variance: float  # of one run, relative to the figure
    runs: int
    tasks: int = 1

    @classmethod
    def of(cls, costs: Sequence[float], finished: Sequence[bool], tasks: Sequence[object] = ()) -> "Sample":
        """It takes two runs or more, of which one finished. The figure is a ratio of sums, and both of those vary.

        Where both sides had the same `tasks`, only the spread within a task is chance.
        """
        runs, spent, done = len(costs), math.fsum(costs), sum(finished)
        tasks = tasks if 0 < len(set(tasks)) < runs else [None] * runs
        pulls: dict[object, list[float]] = {task: [] for task in tasks}
        for cost, ended, task in zip(costs, finished, tasks, strict=True):
            pulls[task].append(runs * (cost / spent - ended / done) if spent else 0)
        usual = {task: fmean(own) for task, own in pulls.items()}
        spread = math.fsum((pull - usual[task]) ** 2 for task, own in pulls.items() for pull in own)
        return cls(spent / done, spread / (runs - len(pulls)), runs, len(pulls))


def change_between(before: float, after: float) -> float | None:
    """As a fraction. None for a rise from nothing."""
    return round(after / before - 1, DECIMALS) if before else None if after else 0.0


def interval(before: Sample, after: Sample) -> tuple[float, float] | None:
    """Of the change, at 95%. A side that cost nothing has no logarithm."""
    if not before.figure or not after.figure:
        return None
    ratio, factor = after.figure / before.figure, math.exp(_margin(before, after))
    return round(ratio / factor - 1, DECIMALS), round(ratio * factor - 1, DECIMALS)


def direction(before: Sample, after: Sample) -> int:
    """1 for a clear rise, -1 for a clear fall, and 0 for what could be chance."""
    if found := interval(before, after):
        return (found[0] > 0) - (found[1] < 0)
    is_other_above_zero = _margin(before, after) < 1
    return is_other_above_zero * (bool(after.figure) - bool(before.figure))


def runs_to_settle(before: Sample, after: Sample) -> int | None:
    """How many more runs of each side would make the change clear, if they are like those so far."""

    def is_clear(more: int) -> bool:
        return bool(direction(before._replace(runs=before.runs + more), after._replace(runs=after.runs + more)))

    more = bisect_left(range(MOST_MORE_RUNS), True, key=is_clear)
    return more if more < MOST_MORE_RUNS else None


def passes_clearly_less(passed: int, runs: int, passed_before: int, runs_before: int) -> bool:
    """Fisher's exact test, on one side: would chance rarely leave it so few of all the passes?"""
    passes = passed + passed_before
    ways = sum(math.comb(runs, own) * math.comb(runs_before, passes - own) for own in range(passed + 1))
    return ways / math.comb(runs + runs_before, passes) < CHANCE


def _margin(*sides: Sample) -> float:
    variance = sum(side.variance / side.runs for side in sides)
    if not variance:
        return 0
    freedom = 1 / sum((side.variance / side.runs / variance) ** 2 / (side.runs - side.tasks) for side in sides)
    return math.sqrt(variance) * sum(term / freedom**power for power, term in enumerate(T_SERIES))
