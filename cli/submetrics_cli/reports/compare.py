"""Each skill in two logs."""

import json
from collections.abc import Iterator

import click

from submetrics_ledger.ci_gate import outcome_of_all
from submetrics_ledger.comparison import Comparison
from submetrics_ledger.medians import median_cost
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import cost_per_run, finished
from submetrics_ledger.scopes import Scope

from ..terminal import printable
from . import verdicts
from .gate import outcome_in_words
from .notes import LIST_PRICES
from .output import Row, print_csv, print_with_remarks
from .sheets import Column, Sheet, figure, name

COLUMNS = (
    *("skill", "runs_before", "runs_after", "median_cost_before_usd", "median_cost_after_usd"),
    *("change", "change_low", "change_high", "verdict", "compared", "cost_per_run_before_usd"),
    *("cost_per_run_after_usd", "finished_runs_before", "finished_runs_after", "runs_needed"),
)
BySkill = dict[str, Comparison]


def show(skills: BySkill, scope: Scope, limit: float | None, prices: Prices, form: str, periods: list[str]) -> None:
    remarks = [*_remarks(skills, scope), *(() if limit is None else outcome_in_words(skills, limit, "skill"))]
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
        if not skills:
            remarks.insert(0, "Neither side has a run of a skill.")
        print_with_remarks(
            _sheet(skills, scope), remarks, f"Before and After are the cost per finished run. {LIST_PRICES}", form
        )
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
        *verdicts.change_fields(compared).values(),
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
    yield "This judges cost alone. `submetrics try --check` also judges the results."
