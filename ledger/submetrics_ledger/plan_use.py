"""What used each window of a subscription's limits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from submetrics_collector.log.windows import Window

from .call import Call
from .filters import Filters
from .index.query import Query
from .points import FIRST_SAMPLE_S, Work, shares_of
from .runs import RUNS_BEHIND_USUAL, Run, finished

LONGEST_CALL_S = 86_400
PACE_OVER_S = (600, 3600)  # at least, so that one burst makes no alarm, and at most


class Spender(NamedTuple):
    """A piece of a call."""

    session: str | None
    agent_id: str | None
    prompt_id: str | None
    skill: str | None
    project: str | None
    model: str | None


class Share(NamedTuple):
    key: str | None
    points: float
    runs: int  # the prompts that it worked for


class Use(NamedTuple):
    window: Window
    points: dict[Spender, float]
    rate: float | None  # points for a dollar at list prices

    def by(self, key: str) -> list[Share]:
        """The largest first."""
        points, prompts = defaultdict[str | None, float](float), defaultdict(set)
        for spender, own in self.points.items():
            points[name := getattr(spender, key)] += own
            prompts[name].add((spender.session, spender.prompt_id))
        shares = (Share(name, own, len(prompts[name])) for name, own in points.items() if own)
        return sorted(shares, key=lambda each: -each.points)

    @property
    def elsewhere(self) -> float:
        return max(0.0, self.window.percent - sum(self.points.values()))


def uses_of(windows: Sequence[Window], logged: Query, unlogged: Iterable[Call] = ()) -> list[Use]:
    """`unlogged` is the work of open sessions as it is now, and takes the place of its lines."""
    if not windows:
        return []
    since = min(each.levels[0].time for each in windows) - FIRST_SAMPLE_S
    until = max(each.levels[-1].time for each in windows) + LONGEST_CALL_S
    live = {(call.session, call.agent_id): call for call in unlogged}
    calls = (
        call for call in logged.filtered(Filters(since, until)).calls() if (call.session, call.agent_id) not in live
    )
    work = [each for some in (calls, live.values()) for call in some if call.kind != "side" for each in _work_of(call)]
    return [Use(window, *shares) for window, shares in zip(windows, shares_of(windows, work), strict=True)]


def _work_of(call: Call) -> Iterable[Work[Spender]]:
    line, parts = call.line, {part.part: part for part in call.parts}
    for piece in call.pieces or (call.sums,):
        seconds = (parts.get(piece.part, line).duration_ms or 0) / 1000 if call.pieces else call.duration_ms / 1000
        end = piece.ended + 0.5  # a line's time is cut to the second, but its start may be exact
        if line.started_ms and 0 <= line.started_ms / 1000 + seconds - piece.ended < 1:
            end = line.started_ms / 1000 + seconds
        place = piece.field("skill", line), piece.field("project", line), piece.model
        spender = Spender(line.session, line.agent_id, line.prompt_id, *place)
        opening = (line.kind == "main") / max(1, piece.requests)  # a turn asks at once, and may then wait long
        yield Work(spender, line.session, end - seconds, end, piece.dollars, opening)


def runs_out_at(window: Window, now: float) -> float | None:
    """At the pace of the last hour. None if it resets first."""
    least, most = PACE_OVER_S if window.kind == "five_hour" else (86_400, 86_400)
    older = [level for level in window.levels if level.time <= now - most] or window.levels[:1]
    pace = (window.percent - older[-1].percent) / min(most, max(least, now - older[-1].time))
    when = now + (100 - window.percent) / pace if pace and window.percent < 100 else None
    return when if when and when < window.resets_at else None


def points_per_run(sides: Sequence[Sequence[Run]], windows: Sequence[Window], logged: Query) -> list[float | None]:
    """Of the five-hour limit: for each side's latest runs that had samples, over those of them that finished."""
    five_hour = [each for each in windows if each.kind == "five_hour"]
    sampled = [[run for run in side if _is_sampled(run, five_hour)][-RUNS_BEHIND_USUAL:] for side in sides]
    members = [call for side in sampled for run in side for call in run.members]
    needed = [
        each for each in five_hour if any(each.began < call.ended and call.began < each.resets_at for call in members)
    ]
    points = defaultdict[tuple[str | None, ...], float](float)
    for spender, own in (each for use in uses_of(needed, logged) for each in use.points.items()):
        points[spender.session, spender.agent_id, spender.skill] += own

    def per_run(runs: Sequence[Run]) -> float | None:
        known = {(call.session, call.agent_id, call.skill) for run in runs for call in run.members} & points.keys()
        return sum(points[each] for each in known) / finished(runs) if known and finished(runs) else None

    return list(map(per_run, sampled))


def _is_sampled(run: Run, windows: Sequence[Window]) -> bool:
    """Whether it began between a window's first sample and its last."""
    began = run.members[0].began
    return any(each.levels[0].time - FIRST_SAMPLE_S <= began < each.levels[-1].time for each in windows)
