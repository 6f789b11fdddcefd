"""One skill: its runs, and whether a change helped."""

from collections.abc import Iterator

from rich.text import Text

from submetrics_collector.clock import stamp
from submetrics_ledger.medians import full_cost, halves_of_median, median, median_cost
from submetrics_ledger.plan_use import points_per_run
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import Run, everyday, finished, members_of, runs_of_one_skill, whole_runs
from submetrics_ledger.scopes import Scope
from submetrics_ledger.summary import sums_of
from submetrics_ledger.versions import Version, versions_of
from submetrics_ledger.words import counted

from ..terminal import printable
from . import cells, log
from .limits import on_points
from .output import Drawn, Report, Row, most_rows
from .selection import Selection
from .verdicts import (
    called_rows,
    facts_sheet,
    moved_rows,
    per_run,
    per_run_usd,
    remarks_on,
    sheet_of,
    what_changed,
)

OF_SUMS = ("calls", "total_tokens", "cost_usd", "unpriced_tokens", "inexact_calls", "failures", "interrupted")
COLUMNS = (
    *("version", "first_run", "runs", *OF_SUMS, "median_cost_usd", "median_duration_ms", "change", "verdict"),
    *("change_low", "change_high", "compared", "runs_needed", "median_whole_cost_usd", "median_main_cost_usd"),
    *("median_subagents_cost_usd", "median_context_tokens", "models", "setup", "in_use"),
    *("runs_over_budget", "denied_calls", "cost_per_run_usd", "finished_runs"),
)
TABLE_CALLS = 10


def report(selection: Selection, limit: int | None, form: str, *, per_session: bool) -> Report:
    scope, prices = selection.scope, selection.logged.table.prices
    runs = runs_of_one_skill(selection.chosen, per_session=per_session)
    versions, usual = versions_of(runs, scope, prices), everyday(runs)
    points = points_per_run([each.runs for each in versions], selection.windows, selection.logged)
    calls = sorted(members_of(runs, scope), key=lambda call: -call.ended)
    shown, total = calls[: most_rows(limit, form, TABLE_CALLS)], sums_of(calls)

    def draw() -> Iterator[Drawn]:
        facts = f": {counted(total.calls, 'call')} in {counted(len(runs), 'run')}, {cells.cost(total)}."
        yield Text.assemble((printable(runs[0].skill or "(none)"), "bold"), facts, _headline(usual, versions, scope))
        if versions:
            yield sheet_of(versions, scope)
            yield facts_sheet(versions, scope)
        yield from map(printable, on_points([each.label for each in versions], points))
        yield from map(printable, what_changed(versions, prices))
        if remarks := " ".join(remarks_on(runs, versions, scope, selection.chosen.filters)):
            yield printable(remarks)
        yield log.sheet_of(shown, len(calls), selection)

    def extras() -> Row:
        uncut = (run for run in usual if run.within(scope) and not run.over_budget)
        return {
            "skill": runs[0].skill if runs else None,
            "cost_per_run_usd": per_run_usd(usual, scope),
            "finished_runs": finished(usual),
            "called_skills": called_rows(usual, scope),
            "median_run_cost_usd": median(full_cost(run, scope) for run in uncut),
            "runs": [_run_row(run, scope) for run in usual],
            "calls": list(map(log.row_of, shown)),
        }

    rows = (
        _version_row(each, scope, prices) | ({"points_per_run": own} if selection.windows else {})
        for each, own in zip(versions, points, strict=True)
    )
    return Report(whole_runs(selection.chosen, runs), total, COLUMNS, rows, draw, extras, bool(runs))


def _headline(runs: list[Run], versions: list[Version], scope: Scope) -> str:
    if not versions:
        return ""
    latest = next((each for each in versions if each.is_in_use), versions[-1])
    if not finished(latest.runs):
        return "\nNo run of its latest version finished."
    over_all = f" in its latest version, and {per_run(runs, scope)} over all of them" * (len(versions) > 1)
    return f"\nA run costs {per_run(latest.runs, scope)}{over_all}."


def _version_row(version: Version, scope: Scope, prices: Prices) -> Row:
    runs, compared = version.runs, version.comparison
    sums, seconds, (main, subagents) = (
        sums_of(members_of(runs, scope)),
        version.median_seconds(scope),
        halves_of_median(runs),
    )
    low, high = (compared and compared.interval) or (None, None)
    return {
        "version": version.version,
        "first_run": stamp(runs[0].started(scope)),
        "runs": len(runs),
        **{name: getattr(sums, name) for name in OF_SUMS},
        "median_cost_usd": median_cost(runs, scope),
        "median_duration_ms": seconds and round(seconds * 1000),
        "change": compared and compared.change,
        "verdict": compared and compared.verdict,
        "change_low": low,
        "change_high": high,
        "compared": compared and compared.scope,
        "runs_needed": compared and sum(compared.runs_needed),
        "median_whole_cost_usd": median_cost(runs, Scope.ALL),
        "median_main_cost_usd": main,
        "median_subagents_cost_usd": subagents,
        "median_context_tokens": version.median_context_tokens,
        "models": " ".join(version.models),
        "setup": "+".join(found for _, found in sorted(version.setup.items())) or None,
        "in_use": version.is_in_use,
        "runs_over_budget": sum(bool(run.over_budget) for run in runs),
        "denied_calls": sum(run.denied_calls for run in runs),
        "cost_per_run_usd": per_run_usd(runs, scope),
        "finished_runs": finished(runs),
        "called_skills": called_rows(runs, scope),
        "causes": moved_rows(compared, prices) if compared else [],
    }


def _run_row(run: Run, scope: Scope) -> Row:
    first, sums = run.members[0], sums_of(run.within(scope))
    names = {"session": first.session, "prompt_id": first.prompt_id, "version": run.version}
    times = {"started": stamp(run.started(scope)), "duration_ms": round(run.seconds(scope) * 1000)}
    whole = {"whole_cost_usd": full_cost(run, Scope.ALL), "context_tokens": run.context_tokens}
    ending = {"over_budget": bool(run.over_budget), "denied_calls": run.denied_calls, "finished": run.is_finished}
    return {**names, **times, **{name: getattr(sums, name) for name in OF_SUMS}, **whole, **ending}
