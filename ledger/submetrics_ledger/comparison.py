"""Two sets of runs side by side: the change in the cost per run, and the verdict on it."""

import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .charges import Cause, charges_of, moved
from .intervals import Sample, change_between, direction, interval, runs_to_settle
from .lines import Usage
from .prices import Prices
from .projects import project_name
from .runs import Run, cost_per_run, finished, lacking_main, members_of
from .scopes import Scope

MIN_RUNS = 5
EXPLAINED = 0.8  # the share of a change that the context must account for

Verdict = Literal[
    "cheaper",
    "dearer",
    "no clear change",
    "too few runs",
    "no finished run",
    "incomplete",
    "other projects",
    "other context",
    "worse",
    "maybe worse",
]
BY_DIRECTION: dict[int, Verdict] = {-1: "cheaper", 0: "no clear change", 1: "dearer"}
ONE_SIDED_MAIN = "only one side has its main conversation logged"
LATER_LACKS_COUNTS = "the later runs have unpriced or missing counts"
EARLIER_LACKS_COUNTS = "the earlier runs have unpriced or missing counts"
NEW_LOWER_BOUNDS = "some counts of the later runs are lower bounds, and none of the earlier ones are"


class Comparison(NamedTuple):
    before: Sequence[Run]
    after: Sequence[Run]
    scope: Scope  # the work that was compared
    change: float | None  # as a fraction. None without two figures, or for a rise from nothing
    verdict: Verdict
    interval: tuple[float, float] | None = None  # of the change, at 95%
    doubt: str | None = None  # why the true change may be another

    @property
    def runs_needed(self) -> tuple[int, int]:
        """For a verdict: of the earlier side, and of the later one."""
        return max(0, MIN_RUNS - len(self.before)), max(0, MIN_RUNS - len(self.after))

    def runs_to_settle(self) -> int | None:
        """Of each side, for a change that is not clear yet."""
        return runs_to_settle(_sample(self.before, self.scope), _sample(self.after, self.scope))

    def causes_moved(self, prices: Prices) -> list[tuple[Cause, float]]:
        old, new = finished(self.before), finished(self.after)
        if not old or not new:
            return []
        was, now = (charges_of(members_of(runs, self.scope), prices) for runs in (self.before, self.after))
        return moved(was, old, now, new)


def compare(before: Sequence[Run], after: Sequence[Run], scope: Scope, prices: Prices) -> Comparison:
    has_main = {any(run.has_main for run in side) for side in (before, after) if side}
    is_one_sided = (
        len(has_main) > 1 and scope is not Scope.SUBAGENTS and bool(members_of([*before, *after], Scope.MAIN))
    )
    if scope is Scope.ALL and False in has_main:
        scope = Scope.SUBAGENTS
    was, now = cost_per_run(before, scope), cost_per_run(after, scope)
    has_figures = was and now and was.usd is not None and now.usd is not None
    change = change_between(was.dollars, now.dollars) if was and now and has_figures else None
    doubt = ONE_SIDED_MAIN if is_one_sided else _doubt(before, after, scope)
    found = Comparison(before, after, scope, change, "incomplete", None, doubt)

    if before and after and _projects(before).isdisjoint(_projects(after)):
        return found._replace(verdict="other projects")  # each may have a skill of this name
    if any(side and not finished(side) for side in (before, after)):
        return found._replace(verdict="no finished run")
    if any(found.runs_needed):
        return found._replace(verdict="too few runs")
    if not has_figures or doubt in (ONE_SIDED_MAIN, EARLIER_LACKS_COUNTS):
        return found
    old, new = _sample(before, scope), _sample(after, scope)
    verdict = BY_DIRECTION[direction(old, new)]
    if doubt and verdict != "dearer":  # what is missing can only add to the later cost
        return found
    is_controlled = before[0].task is not None  # then every run began a conversation
    if verdict != "no clear change" and scope is not Scope.SUBAGENTS and not is_controlled:
        high, low = (after, before) if verdict == "dearer" else (before, after)
        verdict = "other context" if _context_explains(high, low, scope, prices) else verdict
    return found._replace(verdict=verdict, interval=interval(old, new))


def _doubt(before: Sequence[Run], after: Sequence[Run], scope: Scope) -> str | None:
    for side, doubt in ((before, EARLIER_LACKS_COUNTS), (after, LATER_LACKS_COUNTS)):
        if lacking_main(side, scope) or any(run.lacks_counts(scope) for run in side):
            return doubt
    was, now = cost_per_run(before, scope), cost_per_run(after, scope)
    return NEW_LOWER_BOUNDS if was and now and now.inexact_calls and not was.inexact_calls else None


def _sample(runs: Sequence[Run], scope: Scope) -> Sample:
    costs = [run.spent(scope).dollars for run in runs]
    return Sample.of(costs, [run.is_finished for run in runs], [run.task for run in runs])


def _projects(runs: Sequence[Run]) -> set[str]:
    return {project_name(member.project or "") for member in members_of(runs, Scope.ALL)}


def _context_explains(high: Sequence[Run], low: Sequence[Run], scope: Scope, prices: Prices) -> bool:
    """Whether the more expensive runs would cost about the same, had they begun as early as the others."""
    sizes = [[run.context_tokens for run in runs if run.context_tokens is not None] for runs in (high, low)]
    if not all(sizes) or statistics.fmean(sizes[0]) <= statistics.fmean(sizes[1]):
        return False
    usual = statistics.median(sizes[1])

    def as_if_early(runs: Sequence[Run]) -> Sample:
        surplus = [_cost_of_context(run, max(0, (run.context_tokens or 0) - usual), prices) for run in runs]
        costs = [max(0, run.spent(scope).dollars - extra) for run, extra in zip(runs, surplus, strict=True)]
        return Sample.of(costs, [run.is_finished for run in runs])

    early_high, early_low = as_if_early(high), as_if_early(low)
    gap = _sample(high, scope).figure - _sample(low, scope).figure
    return early_high.figure - early_low.figure <= gap * (1 - EXPLAINED) or direction(early_low, early_high) < 1


def _cost_of_context(run: Run, tokens: float, prices: Prices) -> float:
    """What so many tokens at its start cost a run. Each main request pays for them, from the cache if it can."""
    dollars = 0.0
    for member in run.within(Scope.MAIN):
        carried = round(tokens * member.requests)
        read = min(carried, member.cache_read_tokens)
        written = min(carried - read, member.cache_write_tokens)
        fresh = min(carried - read - written, member.input_tokens)
        for used in sorted(member.usage, key=Usage.tokens)[-1:]:
            hour = min(written, used.cache_write_1h_tokens)
            counts = {"cache_read_tokens": read, "cache_write_tokens": written, "cache_write_1h_tokens": hour}
            share = Usage(used.model, used.speed, used.region, used.prompt_over, input_tokens=fresh, **counts)
            dollars += prices.of([share], member.ended).dollars
    return dollars
