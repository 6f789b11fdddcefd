"""How sure a change in the cost per run is: Welch's t interval on the logarithm of the ratio."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

MOST_MORE_RUNS = 10_000
# Student's t at 97.5%, as a series in one over the degrees of freedom. It is within 0.1% from four of them on.
T_SERIES = (1.95996, 2.37227, 2.82250, 2.55485, 1.58953)
DECIMALS = 9  # so that the rounding of a sum makes no change


class Sample(NamedTuple):
    figure: float  # the cost per run
    variance: float  # of one run, relative to the figure
    runs: int

    @classmethod
    def of(cls, costs: Sequence[float], finished: Sequence[bool]) -> "Sample":
        """It takes two runs or more, of which one finished. The figure is a ratio of sums, and both of those vary."""
        runs, spent, done = len(costs), math.fsum(costs), sum(finished)
        pulls = (runs * (cost / spent - ended / done) for cost, ended in zip(costs, finished, strict=True) if spent)
        return cls(spent / done, math.fsum(pull**2 for pull in pulls) / (runs - 1), runs)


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


def _margin(*sides: Sample) -> float:
    variance = sum(side.variance / side.runs for side in sides)
    if not variance:
        return 0
    freedom = 1 / sum((side.variance / side.runs / variance) ** 2 / (side.runs - 1) for side in sides)
    return math.sqrt(variance) * sum(term / freedom**power for power, term in enumerate(T_SERIES))
