"""The windows of a subscription's limits, from their samples."""

from __future__ import annotations

from .. import values
from . import samples
from .outsiders import Outsiders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

LENGTHS = {"five_hour": 5 * 3600, "seven_day": 7 * 86_400}
SAME_RESET_S = 90
LARGE_DROP = 10  # points. Responses that overlap in time differ by less
TAIL_BYTES = 16 * 1024


class Level:
    def __init__(self, time: float, percent: float, session: str | None) -> None:
        self.time = time
        self.percent = percent
        self.session = session  # that saw it


class Window:
    def __init__(self, kind: str, resets_at: float, week_resets_at: float | None) -> None:
        self.kind = kind
        self.resets_at = resets_at
        self.week_resets_at = week_resets_at  # it tells accounts apart
        self.levels: list[Level] = []  # each is higher than the one before
        self.outsiders = Outsiders()

    @property
    def began(self) -> float:
        return self.resets_at - LENGTHS[self.kind]

    @property
    def percent(self) -> float:
        return self.levels[-1].percent

    def is_that(self, kind: str, resets_at: float, week_resets_at: float | None, now: float) -> bool:
        weeks = self.week_resets_at, week_resets_at
        is_other_account = weeks[0] and weeks[1] and weeks[0] > now and abs(weeks[0] - weeks[1]) > SAME_RESET_S
        return kind == self.kind and abs(resets_at - self.resets_at) <= SAME_RESET_S and not is_other_account


def windows_in(path: str, *, latest_only: bool = False) -> list[Window]:
    """In the order of their first samples. `latest_only` is quick, and may miss a window's earlier levels."""
    windows: list[Window] = []
    found = samples.read(path, TAIL_BYTES if latest_only else None)
    for sample in found:
        add(windows, sample)
    outsiders = Outsiders(found)
    for window in windows:
        window.outsiders = outsiders
    return windows


def current(windows: list[Window], now: float) -> dict[str, Window]:
    """By kind. After a change of account, that is the one that rose last."""
    open_ones = sorted((each for each in windows if each.resets_at > now), key=lambda each: each.levels[-1].time)
    return {each.kind: each for each in open_ones}


def note(path: str, sample: Json) -> list[Window]:
    """Store the sample if it says anything new. Return the latest windows."""
    windows = windows_in(path, latest_only=True)
    if add(windows, sample):
        samples.append(path, sample)
    return windows


def sample_of(time: float, session: object, limits: Json, *, is_fresh: bool) -> Json:
    """`limits` has each kind's percentage and reset. A fresh sample follows a response, and others may be stale."""
    known = {
        kind: {"used_percent": percent, "resets_at": resets_at}
        for kind, (percent, resets_at) in limits.items()
        if kind in LENGTHS and samples.is_figure(percent) and samples.is_figure(resets_at)
    }
    return {"time": round(time, 3), "session": values.text(session), "is_fresh": is_fresh, **known}


def add(windows: list[Window], sample: Json) -> bool:
    """Return whether that changed a window."""
    has_changed = False
    for kind in LENGTHS:
        percent = values.mapping(sample.get(kind)).get("used_percent")
        resets_at = _reset_in(sample, kind)
        if not resets_at or percent is None or not samples.is_figure(percent):
            continue
        window = window_for(windows, sample, kind)
        # A fall that is no stale figure means that the limit was reset early.
        if not window or (sample.get("is_fresh") and percent < min(window.percent / 2, window.percent - LARGE_DROP)):
            windows.append(window := Window(kind, resets_at, _reset_in(sample, "seven_day")))
        elif not sample.get("is_fresh") and _is_from_before_a_reset(percent, window, windows):
            continue
        if not window.levels or percent > window.percent:
            window.levels.append(Level(sample["time"], percent, values.text(sample.get("session"))))
            has_changed = True
    return has_changed


def window_for(windows: list[Window], sample: Json, kind: str) -> Window | None:
    """The open one that the sample is of."""
    resets_at, week = _reset_in(sample, kind), _reset_in(sample, "seven_day")
    own = (each for each in reversed(windows) if resets_at and each.is_that(kind, resets_at, week, sample["time"]))
    return next(own, None)


def _is_from_before_a_reset(percent: float, window: Window, windows: list[Window]) -> bool:
    """After an early reset, an idle session still shows the old figure with the same time of reset."""
    replaced = (each for each in windows if each.kind == window.kind and each.resets_at == window.resets_at)
    return percent > window.percent + LARGE_DROP and any(percent <= each.percent for each in replaced)


def _reset_in(sample: Json, kind: str) -> float | None:
    """None if it has passed, as in what an idle session still shows."""
    resets_at = values.mapping(sample.get(kind)).get("resets_at")
    return resets_at if resets_at and samples.is_figure(resets_at) and resets_at > sample["time"] else None
