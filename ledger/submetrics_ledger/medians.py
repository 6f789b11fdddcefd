"""What a typical run costs. It describes the runs, and no verdict rests on it."""

import statistics
from collections.abc import Iterable, Sequence

from .comparison import MIN_RUNS
from .runs import Run
from .scopes import Scope


def median(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return statistics.median(known) if known else None


def full_cost(run: Run, scope: Scope) -> float | None:
    """None if it is partly missing, which would look cheaper than it was."""
    return None if run.lacks_counts(scope) else run.spent(scope).dollars


def median_cost(runs: Sequence[Run], scope: Scope) -> float | None:
    return median(full_cost(run, scope) for run in _typical(runs, scope))


def halves_of_median(runs: Sequence[Run]) -> tuple[float | None, float | None]:
    """Of the median run, main and subagents. Unlike two medians of their own, they add up to it."""
    priced = (run for run in _typical(runs, Scope.ALL) if not run.lacks_counts(Scope.ALL))
    ranked = sorted(priced, key=lambda run: run.spent(Scope.ALL).dollars)
    middle = ranked[(len(ranked) - 1) // 2 : len(ranked) // 2 + 1]
    main, subagents = (median(full_cost(run, scope) for run in middle) for scope in (Scope.MAIN, Scope.SUBAGENTS))
    return main if any(run.has_main for run in runs) else None, subagents


def _typical(runs: Sequence[Run], scope: Scope) -> list[Run]:
    """Where there are enough, only those in which everything completed and was counted and priced in full."""
    needs_main = scope is Scope.ALL and any(run.has_main for run in runs)
    usable = [run for run in runs if not run.over_budget and (run.has_main if needs_main else run.within(scope))]
    flawless = [
        run
        for run in usable
        if all(
            (each.status, each.accuracy, each.spent.is_whole) == ("completed", "exact", True)
            for each in run.within(scope)
        )
    ]
    return flawless if len(flawless) >= MIN_RUNS else usable
