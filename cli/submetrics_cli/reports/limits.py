"""What used a subscription's limits."""

import json
import time
from collections.abc import Iterator, Sequence

import click

from submetrics_collector.clock import stamp
from submetrics_collector.log.windows import Window
from submetrics_ledger.plan_use import Share, Use, runs_out_at
from submetrics_ledger.projects import project_names
from submetrics_ledger.search import SHORT_ID
from submetrics_ledger.words import in_points, upcoming

from ..terminal import console
from . import cells
from .output import TABLE_ROWS, Drawn, Row
from .renderers import for_terminal
from .sheets import Column, Sheet, figure, name, text

TITLES = {"five_hour": "Five hours", "seven_day": "Week"}
ELSEWHERE = "elsewhere"
NO_SAMPLES = (
    "No limits are known yet: Claude Code tells them only to a subscriber, after a response, through the plugin's "
    "module or our status line."
)
ESTIMATES = (
    "The percentages are Claude Code's. Points (~) are estimates of each one's part of them, by list price. "
    "Elsewhere is another machine, claude.ai, or the time before the first sample."
)


def show(uses: Sequence[Use], every: Sequence[Window], by: str, form: str, *, is_history: bool) -> None:
    if not uses:
        last = every and cells.moment(max(each.levels[-1].time for each in every))
        click.echo(
            f"Every window that we know of has reset. The last sample is of {last}." if last else NO_SAMPLES,
            err=form == "json",
        )
    if form == "json":
        click.echo(json.dumps({"windows": [_fields(each, by) for each in uses], "by": by}, indent=2))
    elif uses:
        terminal = console()
        for piece in [_history(uses, by)] if is_history else _current(uses, by):
            terminal.print(for_terminal(piece) if isinstance(piece, Sheet) else piece)
            terminal.print()
        terminal.print(ESTIMATES, style="dim")


def _fields(use: Use, by: str) -> Row:
    window, runs_out = use.window, runs_out_at(use.window, time.time())
    return {
        "kind": window.kind,
        "used_percent": window.percent,
        "resets_at": stamp(window.resets_at),
        "ran_out": window.percent >= 100,
        "runs_out_at": runs_out and stamp(runs_out),
        "points_per_usd": use.rate,
        "elsewhere_points": round(use.elsewhere, 9),
        "rows": [each._asdict() for each in use.by(by)],
    }


def _current(uses: Sequence[Use], by: str) -> Iterator[Drawn]:
    for use in uses:
        window = use.window
        words = f"{TITLES[window.kind]}: {window.percent:g}% used, resets {upcoming(window.resets_at)}."
        if runs_out := runs_out_at(window, time.time()):
            words += f" At this pace it runs out {upcoming(runs_out)}."
        yield words + " It has run out." * (window.percent >= 100)
        if use is uses[0] or window.levels[0].time < uses[0].window.began:  # else it would repeat the first table
            yield _shares(use, by)


def _shares(use: Use, by: str) -> Sheet[Share]:
    shares = use.by(by)
    elsewhere, shown = Share(ELSEWHERE, use.elsewhere, 0), shares[:TABLE_ROWS]
    if rest := shares[TABLE_ROWS:]:
        shown.append(Share(f"{len(rest)} more", sum(each.points for each in rest), 0))
    names = _names(shares, by)
    columns: list[Column[Share]] = [
        name(by.capitalize(), lambda each: names.get(each.key, each.key) if each.runs else each.key, "(none)"),
        figure("Points", lambda each: each.points, estimate),
    ]
    if by == "skill":
        columns.append(figure("Runs", lambda each: each.runs if each.key and each.runs else None, absent=""))
        columns.append(
            figure("Per run", lambda each: each.points / each.runs if each.key and each.runs else None, estimate, "")
        )
    return Sheet(columns, [*shown, elsewhere])


def _history(uses: Sequence[Use], by: str) -> Sheet[Use]:
    def most(use: Use) -> str | None:
        shares = use.by(by)
        return next(
            (f"{_names(shares, by).get(each.key) or '(none)'} {estimate(each.points)}" for each in shares), None
        )

    columns: list[Column[Use]] = [
        text("Window", lambda use: TITLES[use.window.kind]),
        text("Reset", lambda use: cells.moment(use.window.resets_at)),
        figure("Peak", lambda use: f"{use.window.percent:g}%"),
        text("Ran out", lambda use: "yes" if use.window.percent >= 100 else "no"),
        name(f"Largest {by}", most),
        figure("Elsewhere", lambda use: use.elsewhere, estimate),
    ]
    return Sheet(columns, uses)


def _names(shares: Sequence[Share], by: str) -> dict[str | None, str | None]:
    keys = [each.key for each in shares]
    if by == "project":
        return project_names(keys)
    return {key: key[:SHORT_ID] if key and by == "session" else key for key in keys}


def on_points(labels: Sequence[str], points: Sequence[float | None]) -> Iterator[str]:
    """For versions or variants."""
    if known := [f"{label} {estimate(own)}" for label, own in zip(labels, points, strict=True) if own is not None]:
        yield f"Points of the five-hour limit for a run, as an estimate: {', '.join(known)}."


def estimate(points: float) -> str:
    return f"~{in_points(points)}"
