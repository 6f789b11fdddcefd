"""Each skill in two logs."""

import json
from collections.abc import Iterator

import click

from submetrics_ledger.ci_gate import Outcome, is_over, outcome_of, outcome_of_all
from submetrics_ledger.comparison import MIN_RUNS, Comparison
from submetrics_ledger.medians import median_cost
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import cost_per_run, finished
from submetrics_ledger.scopes import Scope
from submetrics_ledger.words import counted

from ..terminal import console, printable
from . import verdicts
from .notes import LIST_PRICES
from .output import Row, print_csv
from .renderers import as_markdown_text, for_terminal, in_markdown
from .sheets import Column, Sheet, figure, name

COLUMNS = (
    *("skill", "runs_before", "runs_after", "median_cost_before_usd", "median_cost_after_usd"),
    *("change", "change_low", "change_high", "verdict", "compared", "cost_per_run_before_usd"),
    *("cost_per_run_after_usd", "finished_runs_before", "finished_runs_after", "runs_needed"),
)
BySkill = dict[str, Comparison]


def show(skills: BySkill, scope: Scope, limit: float | None, prices: Prices, form: str, periods: list[str]) -> None:
    remarks = [*_remarks(skills, scope), *(() if limit is None else _outcome(skills, limit))]
    if form == "json":
        rows = [{**_row(name, each), **_details(each, prices)} for name, each in skills.items()]
        outcome = None if limit is None else outcome_of_all(skills.values(), limit)
        click.echo(json.dumps({"rows": rows, "scope": scope, "fail_over": limit, "exit_code": outcome}, indent=2))
    elif form == "csv":
        print_csv(COLUMNS, map(_row, skills, skills.values()))
    else:
        moved = ((name, verdicts.causes_moved(each, prices)) for name, each in skills.items())
        remarks = [
            "Before: {}. After: {}.".format(*periods),
            *(f"{name}: {words}" for name, words in moved if words),
            *remarks,
        ]
        (_markdown if form == "markdown" else _table)(_sheet(skills, scope), remarks)
        return
    for remark in remarks:
        click.echo(printable(remark), err=True)


def _row(skill: str, compared: Comparison) -> Row:
    sides = compared.before, compared.after
    is_unclear = compared.verdict == "no clear change" and compared.change
    values = (
        skill,
        *map(len, sides),
        *(median_cost(side, compared.scope) for side in sides),
        compared.change,
        *(compared.interval or (None, None)),
        compared.verdict,
        compared.scope,
        *(verdicts.per_run_usd(side, compared.scope) for side in sides),
        *map(finished, sides),
        compared.runs_to_settle() if is_unclear else max(compared.runs_needed),
    )
    return dict(zip(COLUMNS, values, strict=True))


def _details(compared: Comparison, prices: Prices) -> Row:
    return {
        "called_skills_before": verdicts.called_rows(compared.before, compared.scope),
        "called_skills_after": verdicts.called_rows(compared.after, compared.scope),
        "causes": verdicts.moved_rows(compared, prices),
    }


def _sheet(skills: BySkill, scope: Scope) -> Sheet[str]:
    columns: list[Column[str]] = [
        name("Skill", str),
        figure("Runs", skills.get, lambda each: f"{len(each.before):,} → {len(each.after):,}"),
        figure("Before", lambda skill: cost_per_run(skills[skill].before, skills[skill].scope)),
        figure("After", lambda skill: cost_per_run(skills[skill].after, skills[skill].scope)),
        *verdicts.change_columns(skills.get, scope),
    ]
    return Sheet(columns, list(skills))


def _remarks(skills: BySkill, scope: Scope) -> Iterator[str]:
    if any(each.scope != scope for each in skills.values()):
        yield verdicts.ONE_LACKS_MAIN
    for skill, each in skills.items():
        for side, runs in (("before", each.before), ("after", each.after)):
            if called := verdicts.what_they_called(runs, each.scope):
                yield f"{skill}, {side}: A run includes the skills that it calls: {called}."
            yield from (f"{skill}, {side}: {words}" for words in verdicts.unfinished(runs))
        if each.doubt:
            yield f"{skill}: {each.doubt.capitalize()}."


def _outcome(skills: BySkill, limit: float) -> Iterator[str]:
    over = f"over {limit * 100:g}% more than before"
    outcomes = {skill: outcome_of(each, limit) for skill, each in skills.items()}
    for skill, each in skills.items():
        if outcomes[skill] is Outcome.FAILED:
            yield f"Failed: {skill} costs {over}." if finished(each.after) else f"Failed: no run of {skill} finished."
        elif outcomes[skill] is Outcome.NOT_JUDGED and is_over(each, limit) and each.verdict == "no clear change":
            more = each.runs_to_settle()
            settle = f" About {counted(more, 'more run')} on each side would settle it." if more else ""
            yield f"Not judged: {skill} cost {over}, but that could be chance.{settle}"
        elif outcomes[skill] is Outcome.NOT_JUDGED:
            needs = zip(each.runs_needed, ("before", "after"), strict=True)
            lacking = " and ".join(f"{counted(count, 'more run')} {side}" for count, side in needs if count)
            yield f"Not judged: {skill} ({each.verdict})." + f" It needs {lacking}." * bool(lacking)
    if outcome_of_all(skills.values(), limit) is Outcome.PASSED:
        yield f"Passed: no skill costs {over}."
    elif all(each is None for each in outcomes.values()):
        yield f"Not judged: no skill has {MIN_RUNS} runs on both sides."


def _table(sheet: Sheet[str], remarks: list[str]) -> None:
    terminal = console()
    terminal.print(for_terminal(sheet) if sheet.rows else "Neither side has a run of a skill.")
    terminal.print("\n".join(("", *map(printable, remarks))))
    terminal.print(f"Before and After are the cost per finished run. {LIST_PRICES}", style="dim")


def _markdown(sheet: Sheet[str], remarks: list[str]) -> None:
    click.echo(in_markdown(sheet))
    click.echo("".join(f"\n- {as_markdown_text(remark)}" for remark in remarks))
