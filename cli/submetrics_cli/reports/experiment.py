"""The result of `try`."""

import json
from collections.abc import Iterator

import click

from submetrics_ledger.ci_gate import Outcome, outcome_of_all
from submetrics_ledger.comparison import MIN_RUNS, Comparison
from submetrics_ledger.experiment import Judged
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import cost_per_run, finished
from submetrics_ledger.scopes import Scope
from submetrics_ledger.words import counted, in_dollars

from ..experiment.schedule import AT_THE_CAP, INTERRUPTED, Results
from ..terminal import printable
from . import verdicts
from .gate import outcome_in_words
from .limits import on_points
from .notes import LIST_PRICES
from .output import Row, print_with_remarks
from .sheets import Column, Sheet, count, figure, name

INTERRUPTED_EXIT = 130


def comparisons_in(rows: list[Judged]) -> dict[str, Comparison]:
    return {each.variant: each.comparison for each in rows if each.comparison}


def exit_code(rows: list[Judged], results: Results, limit: float | None) -> int:
    if results.stopped == INTERRUPTED:
        return INTERRUPTED_EXIT
    if limit is not None:
        return int(outcome_of_all(comparisons_in(rows).values(), limit))
    return 0 if results.stopped in (None, AT_THE_CAP) else int(Outcome.NOT_JUDGED)


def show(rows: list[Judged], results: Results, folder: str, limit: float | None, prices: Prices, form: str) -> None:
    points = on_points([each.variant for each in rows], [each.points for each in rows])
    remarks = [*_on_variants(rows, results, prices), *points, *_on_the_whole(rows, results, folder)]
    if limit is not None and results.stopped != INTERRUPTED:
        remarks += outcome_in_words(comparisons_in(rows), limit, "variant")
    if form != "json":
        print_with_remarks(_sheet(rows), remarks, f"Per run is the cost per finished run. {LIST_PRICES}", form)
        return
    document = {
        "spent_usd": results.spent.usd,
        "rows": [_row(each, prices) for each in rows],
        "void_runs": [each._asdict() for each in results.voids],
        "stopped": results.stopped,
        "folder": folder,
        "fail_over": limit,
        "exit_code": None if limit is None else exit_code(rows, results, limit),
    }
    click.echo(json.dumps(document, indent=2))
    click.echo("\n".join(map(printable, remarks)), err=True)


def _row(judged: Judged, prices: Prices) -> Row:
    return {
        "variant": judged.variant,
        "runs": len(judged.runs),
        "passed": judged.passed,
        "finished_runs": finished(judged.runs),
        "cost_per_run_usd": verdicts.per_run_usd(judged.runs, Scope.ALL),
        **({} if judged.points is None else {"points_per_run": judged.points}),
        **verdicts.change_fields(judged.comparison),
        "causes": verdicts.moved_rows(judged.comparison, prices) if judged.comparison else [],
    }


def _sheet(rows: list[Judged]) -> Sheet[Judged]:
    columns: list[Column[Judged]] = [
        name("Variant", lambda each: each.variant),
        count("Runs", lambda each: len(each.runs)),
        count("Passed", lambda each: each.passed),
        figure("Per run", lambda each: cost_per_run(each.runs)),
        *verdicts.change_columns(lambda each: each.comparison, Scope.ALL),
    ]
    return Sheet(columns, rows)


def _on_variants(rows: list[Judged], results: Results, prices: Prices) -> Iterator[str]:
    for each in rows:
        compared, remarks = each.comparison, list(verdicts.unfinished(each.runs))
        if compared and compared.verdict != "worse":
            remarks.insert(0, verdicts.causes_moved(compared, prices))
        if compared and compared.doubt:
            remarks.append(f"{compared.doubt.capitalize()}.")
        if unused := sum(run.skill is None for run in each.runs):
            remarks.append(f"The skill did not start in {counted(unused, 'run')}.")
        if extra := len(results.trials[each.variant]) - len(each.runs):
            remarks.append(f"This leaves out {counted(extra, 'run')}, so that all have each prompt equally often.")
        yield from (f"{each.variant}: {words}" for words in remarks if words)


def _on_the_whole(rows: list[Judged], results: Results, folder: str) -> Iterator[str]:
    for void in dict.fromkeys(results.voids):
        yield f"{void.variant}: {counted(results.voids.count(void), 'run')} told nothing of the skill. {void.reason}"
    if results.stopped:
        yield results.stopped
    elif any(each.verdict == "too few runs" for each in comparisons_in(rows).values()):
        yield f"A verdict needs {MIN_RUNS} runs of each variant."
    yield f"Spent {results.spent} of {in_dollars(results.cap)}, warm-ups included."
    if any(each.runs for each in rows) and all(each.passed is None for each in rows):
        yield "Quality was not checked. Read the answers, or add --check."
    yield f"Each run's answer, diff and check output are in {folder}"
