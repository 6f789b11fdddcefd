"""Causes and advice, as rows and as text."""

from collections.abc import Iterator
from typing import NamedTuple

from submetrics_ledger.advice import Finding
from submetrics_ledger.charges import Cause, Charge
from submetrics_ledger.cost import Cost
from submetrics_ledger.summary import Sums

from . import cells
from .output import Row
from .sheets import Column, Sheet, figure, name, share

COLUMNS = ("cause", "name", "tokens", "cost_usd", "share", "cost_per_run_usd")
MEANINGS = {
    "opening": "system prompt, tools, task",
    "earlier": "the conversation before",
    "tool": "its results",
    "own_output": "own answers, read again",
    "messages": "messages and skill text",
    "output": "writing the answers",
    "cache_miss": "not found in the cache",
    "other": "compaction, side requests",
    "unknown": "logged without causes",
}
Charged = list[tuple[Cause, Charge]]


def rows_of(charged: Charged, total: Sums, runs: int = 0) -> Iterator[Row]:
    for cause, charge in charged:
        usd = charge.cost.usd
        yield dict(
            zip(COLUMNS, (*cause, round(charge.tokens), usd, _share(usd, total), _per_run(usd, runs)), strict=True)
        )


class Shown(NamedTuple):
    cause: Cause
    tokens: str
    cost: Cost


def sheet_of(charged: Charged, total: Sums, runs: int = 0, hidden: int = 0) -> Sheet[Shown]:
    columns: list[Column[Shown]] = [
        name("Cause", lambda row: cells.cause(row.cause)),
        name("What it is", lambda row: MEANINGS.get(row.cause.cause), ""),
        figure("Tokens", lambda row: row.tokens),
        figure("Cost", lambda row: row.cost),
    ]
    if runs:
        columns.append(figure("Per run", lambda row: cells.typical(_per_run(row.cost.usd, runs), total)))
    columns.append(share(lambda row: _share(row.cost.usd, total)))
    mark = Cost(inexact_calls=total.inexact_calls)
    rows = [Shown(cause, cells.tokens(round(charge.tokens)), charge.cost + mark) for cause, charge in charged]
    return Sheet(columns, rows, Shown(Cause("total"), cells.total_tokens(total), Cost.of(total)), hidden)


def headline(finding: Finding, total: Sums) -> str:
    share = cells.percent(_share(finding.saving_usd, total))
    return f"{finding.finding.capitalize()}: save {cells.dollars(finding.saving_usd)} ({share})"


def last_word_on(findings: list[Finding]) -> str | None:
    return (
        None
        if len(findings) == 1
        else "These savings overlap, so do not add them."
        if findings
        else "Nothing stands out."
    )


def _share(dollars: float | None, total: Sums) -> float | None:
    return dollars / total.cost_usd if dollars is not None and total.cost_usd else None


def _per_run(dollars: float | None, runs: int) -> float | None:
    return dollars / runs if dollars is not None and runs else None
