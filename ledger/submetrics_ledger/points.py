"""Sharing out the rises of a subscription's limit among this machine's work. docs/limits.md has the rules."""

import statistics
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from submetrics_collector.log.windows import Window

FIRST_SAMPLE_S = 120  # the work that a window's first sample can be for began at most so long before it
LAG_S = 5  # a sample can come this long after its response
TOLERANCE = 0.25  # work may use this much more than the rate gives it
JUMP = {True: 4, False: 2}  # times the rate, in busy time and after idle time
FEW, BATCH_POINTS = 3, 8


K = TypeVar("K", bound=Hashable)


class Work(NamedTuple, Generic[K]):
    key: K
    session: str | None
    start: float
    end: float
    dollars: float
    opening: float = 0  # the share of the dollars that it spent at its start

    def spent_by(self, time: float) -> float:
        """A line does not say when each request was made, so we spread them evenly."""
        if time <= self.start or time >= self.end:
            return self.dollars * (time > self.start)
        return self.dollars * (self.opening + (1 - self.opening) * (time - self.start) / (self.end - self.start))


@dataclass
class Rise:
    start: float
    end: float
    points: float
    spent: dict[Any, float] = field(default_factory=lambda: defaultdict(float))
    is_busy: bool = False  # work was under way at its start, so the machine was not idle before it

    @property
    def dollars(self) -> float:
        return sum(self.spent.values())


class Shares(NamedTuple, Generic[K]):
    points: dict[K, float]  # by the key of the work
    rate: float | None  # the points that a dollar got


def shares_of(windows: Sequence[Window], work: Sequence[Work[K]]) -> list[Shares[K]]:
    """For each window. What its points leave of its percentage was used elsewhere."""
    rises = [_rises(window, [each for each in windows if _is_rival(each, window)], work) for window in windows]
    found = []
    for window, own in zip(windows, rises, strict=True):
        alike = (
            rise
            for other, theirs in zip(windows, rises, strict=True)
            if other.kind == window.kind
            for rise in theirs[1:]
        )
        grain = 1 if all(level.percent % 1 == 0 for level in window.levels) else 0.1
        rate = _rate(own[1:] if sum(rise.is_busy for rise in own[1:]) >= FEW else list(alike), grain)
        points = _points(own, rate, grain) if rate else {}
        found.append(Shares(points, sum(points.values()) / _sums(own)[1] if points else None))
    return found


def _is_rival(other: Window, window: Window) -> bool:
    """Another account's, at the same time."""
    return (
        other is not window
        and other.kind == window.kind
        and other.began < window.resets_at
        and window.began < other.resets_at
    )


def _rises(window: Window, rivals: Sequence[Window], work: Iterable[Work[K]]) -> list[Rise]:
    theirs = [level for each in rivals for level in each.levels]
    strangers = {level.session for level in theirs} - {level.session for level in window.levels}
    rises, since, percent = [], max(window.began, window.levels[0].time - FIRST_SAMPLE_S), 0.0
    for level in window.levels:
        switched = (each.time for each in theirs if each.session == level.session and each.time < level.time)
        rises.append(Rise(max([since, *switched]), level.time, level.percent - percent))
        since, percent = level.time, level.percent
    ends = [rise.end for rise in rises]
    for each in work:
        if not each.dollars or each.session in strangers or window.outsiders.include(each.session, each.end):
            continue
        for rise in rises[bisect_left(ends, each.start) : bisect_left(ends, each.end) + 1]:
            if dollars := each.spent_by(rise.end) - each.spent_by(rise.start):
                rise.spent[each.key] += dollars
                rise.is_busy |= each.start < rise.start
    return list(_with_late_samples(rises))


def _with_late_samples(rises: list[Rise]) -> Iterator[Rise]:
    """A rise just after the work has ended is still that work's, if the rate allows."""
    for before, rise in zip([None, *rises], rises, strict=False):
        if before and not rise.spent and rise.end - rise.start < LAG_S:
            rise.spent, rise.is_busy = {key: dollars / 100 for key, dollars in before.spent.items()}, before.is_busy
        yield rise


def _stretches(rises: Sequence[Rise]) -> list[list[Rise]]:
    """Each begins with a rise after idle time. Our rough times only move dollars within one."""
    stretches: list[list[Rise]] = []
    for rise in rises:
        if not rise.is_busy or not stretches:
            stretches.append([])
        stretches[-1].append(rise)
    return stretches


def _rate(rises: Sequence[Rise], grain: float) -> float | None:
    """A whole stretch has its exact dollars, so those that are near a rough rate give a better one."""
    if not (rough := _rough_rate(rises, grain)):
        return None
    whole = map(_sums, _stretches(rises))
    near = [(points, dollars) for points, dollars in whole if dollars and points <= (1 + TOLERANCE) * rough * dollars]
    return _mean(near) if len(near) >= FEW else rough


def _sums(rises: Sequence[Rise]) -> tuple[float, float]:
    return sum(rise.points for rise in rises), sum(rise.dollars for rise in rises)


def _mean(sums: Sequence[tuple[float, float]]) -> float:
    return sum(points for points, _ in sums) / sum(dollars for _, dollars in sums)


def _rough_rate(rises: Sequence[Rise], grain: float) -> float | None:
    """From busy stretches, or else from single rises. Those after idle time count only for want of others."""
    busy = [[rise for rise in stretch if rise.is_busy] for stretch in _stretches(rises)]
    if len(sums := list(map(_sums, _batches(busy)))) >= FEW:
        most = (1 + 2 * TOLERANCE) * statistics.median_low(points / dollars for points, dollars in sums)
        return _mean([(points, dollars) for points, dollars in sums if points <= most * dollars])
    chosen = [rise for each in busy for rise in each]
    if not (chosen := chosen if len(chosen) >= FEW else [rise for rise in rises if rise.spent]):
        return None
    median, usual = statistics.median_low(rise.points / rise.dollars for rise in chosen), _usual_dollars(chosen)
    return _mean([_sums([rise]) for rise in chosen if not _is_jump(rise, median, usual, grain)])


def _batches(stretches: Iterable[list[Rise]]) -> Iterator[list[Rise]]:
    """Long enough for rough times to even out, and so short that a jump spoils only one."""
    for stretch in stretches:
        batch: list[Rise] = []
        for number, rise in enumerate(stretch, 1):
            batch.append(rise)
            left = len(stretch) - number
            # The last rises must be in a batch too, as the earlier ones were given some of their dollars.
            is_full = left >= FEW and sum(each.points for each in batch) >= BATCH_POINTS
            if len(batch) >= FEW and (is_full or not left):
                yield batch
                batch = []


def _usual_dollars(rises: Sequence[Rise]) -> float:
    return statistics.median_low([rise.dollars for rise in rises if rise.spent] or [0])


def _is_jump(rise: Rise, rate: float, usual_dollars: float, grain: float) -> bool:
    """Our times are rough, so a rise with few dollars is held to the usual ones."""
    return rise.points > JUMP[rise.is_busy] * rate * max(rise.dollars, usual_dollars) + grain


def _points(rises: Sequence[Rise], rate: float, grain: float) -> dict[Any, float]:
    usual, points = _usual_dollars(rises), defaultdict[Any, float](float)
    for stretch in _stretches(rises):
        allowed = rate * sum(rise.dollars for rise in stretch)
        excess = sum(rise.points for rise in stretch) - allowed
        if excess <= TOLERANCE * allowed + grain and not any(_is_jump(each, rate, usual, grain) for each in stretch):
            excess = 0
        for rise in sorted(stretch, key=lambda rise: rate * rise.dollars - rise.points):  # the furthest over first
            taken = max(0, min(excess, rise.points - rate * rise.dollars))
            excess -= taken
            for key, dollars in rise.spent.items():
                points[key] += (rise.points - taken) * dollars / rise.dollars
    return dict(points)
