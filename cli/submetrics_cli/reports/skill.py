"""One skill: its calls, its runs, and whether a change helped."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from submetrics_client.clock import stamp
from submetrics_ledger.summary import sums_of
from submetrics_ledger.versions import MIN_RUNS, Run, Version, costs_of, median, runs_of, versions_of

from ..terminal import counted, printable
from . import cells, log
from .output import Report, Row, most_rows, table
from .selection import Selection

OF_SUMS = ("calls", "total_tokens", "cost_usd", "unpriced_tokens", "inexact_calls", "failures", "interrupted")
COLUMNS = ("version", "first_run", "runs", *OF_SUMS, "median_cost_usd", "median_duration_ms", "change", "verdict")
VERDICT_STYLES = {"cheaper": "green", "dearer": "red"}
TABLE_CALLS = 10


def report(selection: Selection, limit: int | None, form: str) -> Report:
    calls = sorted(selection.chosen.calls(), key=lambda call: -call.ended)
    shown, total = calls[: most_rows(limit, form, TABLE_CALLS)], sums_of(calls)
    runs = runs_of(calls)
    versions = versions_of(runs)
    costs = costs_of(runs)

    def draw() -> Iterator[RenderableType]:
        facts = f": {counted(len(calls), 'call')} in {counted(len(runs), 'run')}, {cells.cost(total)}."
        if costs:
            usual, dearest = (cells.typical(amount, total) for amount in (median(costs), costs[-1]))
            facts += f"\nA run costs {usual} (median), and the dearest cost {dearest}."
        yield Text.assemble((printable(calls[0].skill or ""), "bold"), facts)
        yield _table_of(versions)
        if remarks := " ".join(_remarks(versions, len(runs) - len(costs))):
            yield remarks
        yield log.table_of(shown, len(calls))

    def extras() -> Row:
        listed = {"runs": [_run_row(run) for run in runs], "calls": [log.row_of(each) for each in shown]}
        return {"skill": calls[0].skill if calls else None, "median_run_cost_usd": median(costs), **listed}

    return Report(selection.chosen, total, COLUMNS, map(_version_row, versions), draw, extras)


def _table_of(versions: list[Version]) -> Table:
    drawn = table("<Version", "|First run", "Runs", "Median", "Time", "Failed", "Change", "|Verdict")
    for each in versions:
        typical = cells.typical(each.median_cost, each.sums)
        figures = f"{len(each.runs):,}", typical, cells.duration(each.median_seconds), f"{each.sums.failures:,}"
        change = "" if each.change is None else f"{each.change:+.0%}"
        verdict = Text(each.verdict or "", VERDICT_STYLES.get(each.verdict or "", "dim"))
        drawn.add_row(
            cells.name(each.version, "(unknown)"), cells.moment(each.runs[0].started), *figures, change, verdict
        )
    return drawn


def _remarks(versions: list[Version], unpriced_runs: int) -> Iterator[str]:
    if any(each.verdict == "too few runs" for each in versions):
        yield f"Too few runs to tell: a verdict needs {MIN_RUNS} of each version."
    if any(each.verdict == "other projects" for each in versions):
        yield "Versions that share no project may be different skills, and get no verdict."
    if not any(each.verdict for each in versions):
        yield "No two known versions to compare yet."
    elif unsound := sum(not run.is_sound for each in versions if each.version for run in each.runs):
        yield f"Verdicts leave out {counted(unsound, 'run')} with a failed, interrupted, inexact or unpriced call."
    if unpriced_runs:
        yield f"The medians leave out {counted(unpriced_runs, 'run')} without a full price."


def _version_row(version: Version) -> Row:
    return {
        "version": version.version,
        "first_run": stamp(version.runs[0].started),
        "runs": len(version.runs),
        **{name: getattr(version.sums, name) for name in OF_SUMS},
        "median_cost_usd": version.median_cost,
        "median_duration_ms": version.median_seconds and round(version.median_seconds * 1000),
        "change": version.change,
        "verdict": version.verdict,
    }


def _run_row(run: Run) -> Row:
    first = run.members[0]
    names = {"session": first.session, "prompt_id": first.prompt_id, "version": run.version}
    times = {"started": stamp(run.started), "duration_ms": round(run.seconds * 1000)}
    return {**names, **times, **{name: getattr(run.sums, name) for name in OF_SUMS}}
