"""A skill's runs, and each of its versions beside the one before."""

import math
import statistics
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from submetrics_client.log.fields import COUNTED

from .calls import Call, Span
from .filters import project_name
from .summary import Sums, sums_of

MIN_RUNS = 5
Z_95 = 1.96

Verdict = Literal["cheaper", "dearer", "no clear change", "too few runs", "other projects"]


class Run(NamedTuple):
    members: list[Call]
    version: str | None
    started: float
    seconds: float
    sums: Sums

    @property
    def whole_cost(self) -> float | None:
        """None for a run whose cost is partly missing, which would look cheaper than it was."""
        is_whole = all(each.spent.is_whole and each.accuracy in COUNTED for each in self.members)
        return self.sums.cost_usd if is_whole else None

    @property
    def is_sound(self) -> bool:
        """A run that broke off, or whose count is too low, would pass for a saving."""
        sums = self.sums
        return not (sums.failures or sums.interrupted or sums.inexact_calls or sums.unpriced_tokens)


class Version(NamedTuple):
    version: str | None
    runs: list[Run]
    sums: Sums
    median_cost: float | None
    median_seconds: float | None
    change: float | None = None  # of the median cost, as a fraction
    verdict: Verdict | None = None


def runs_of(members: Iterable[Call]) -> list[Run]:
    """Oldest first. Calls with no prompt id make one run for each session."""
    groups = defaultdict(list)
    for member in members:
        groups[member.session, member.prompt_id].append(member)
    runs = []
    for group in groups.values():
        versions = {member.skill_version for member in group} - {None}
        spans = sorted(span for member in group for span in member.spans)
        version = versions.pop() if len(versions) == 1 else None
        runs.append(Run(group, version, spans[0].start, _covered(spans), sums_of(group)))
    return sorted(runs, key=lambda run: run.started)


def costs_of(runs: Iterable[Run]) -> list[float]:
    return sorted(cost for run in runs if (cost := run.whole_cost) is not None)


def versions_of(runs: Sequence[Run]) -> list[Version]:
    """In order of first use. Runs of no known version are listed, but compared with nothing."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.version].append(run)
    versions = []
    before: Version | None = None
    for name, group in groups.items():
        sums = sums_of([member for run in group for member in run.members], name)
        seconds = [run.seconds for run in group if run.seconds]
        version = Version(name, group, sums, median(costs_of(group)), median(seconds))
        if name is not None:
            if before is not None:
                version = version._replace(change=_change(before, version), verdict=_verdict(before, version))
            before = version
        versions.append(version)
    return versions


def median(figures: list[float]) -> float | None:
    return statistics.median(figures) if figures else None


def _covered(spans: list[Span]) -> float:
    """The time during which at least one subagent ran."""
    total, reached = 0.0, -math.inf
    for start, end in spans:
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


def _change(before: Version, after: Version) -> float | None:
    old, new = before.median_cost, after.median_cost
    return new / old - 1 if old and new is not None else None


def _verdict(before: Version, after: Version) -> Verdict:
    if _projects(before).isdisjoint(_projects(after)):  # two projects may each have a skill of this name
        return "other projects"
    old, new = (costs_of(run for run in version.runs if run.is_sound) for version in (before, after))
    return "too few runs" if min(len(old), len(new)) < MIN_RUNS else _rank_test(old, new)


def _projects(version: Version) -> set[str]:
    return {project_name(member.project or "") for run in version.runs for member in run.members}


def _rank_test(before: list[float], after: list[float]) -> Verdict:
    """The Mann-Whitney test at 95%: it assumes nothing of how costs are spread, and one huge run cannot sway it."""
    pairs = len(before) * len(after)
    dearer_pairs = sum(bisect_left(before, cost) + bisect_right(before, cost) for cost in after) / 2
    lead = dearer_pairs - pairs / 2
    if abs(lead) - 0.5 < Z_95 * math.sqrt(pairs * (len(before) + len(after) + 1) / 12):
        return "no clear change"
    return "dearer" if lead > 0 else "cheaper"
