"""Causes and advice, as rows and as text."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from msgspec import structs
from rich.console import Group
from rich.padding import Padding
from rich.text import Text

from submetrics_ledger.advice.finding import Finding
from submetrics_ledger.advice.prompt import on_a_thousand
from submetrics_ledger.charges import OTHER, UNKNOWN, Cause, Charge, dollars_in
from submetrics_ledger.cost import Cost
from submetrics_ledger.evidence import Evidence
from submetrics_ledger.summary import Sums

from ..terminal import printable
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
BY_NAME = {
    "system": "system prompt",
    "tools": "built-in tools",
    "instructions": "CLAUDE.md and rules",
    "memory": "Claude Code's memory",
    "skills": "the list of skills",
    "agents": "the list of agents",
    "hooks": "what hooks printed",
    "task": "the first prompt",
    "mcp": "an MCP server",
    "summary": "a compaction's summary",
    "pause": "after 5 to 60 minutes",
    "idle": "after over an hour",
    "switch": "another model or effort",
}
SURENESS = {
    "exact": "This is exact for the work shown.",
    "same tokens": "This is the price of the same tokens. It does not say whether the work is as good.",
    "at most": "The real saving may be smaller.",
}
ON_UNKNOWN = "`unknown` is work that was logged without causes. `submetrics backfill` adds them for 30 days."
Charged = list[tuple[Cause, Charge]]


def rows_of(charged: Charged, total: Sums, runs: int = 0) -> Iterator[Row]:
    for cause, charge in charged:
        usd = charge.cost.usd
        yield dict(
            zip(
                COLUMNS,
                (*cause, round(charge.tokens), usd, _share(usd, total.cost_usd), _per_run(usd, runs)),
                strict=True,
            )
        )


class Shown(NamedTuple):
    cause: Cause
    tokens: str
    cost: Cost


def _shown(cause: Cause, charge: Charge, inexact_calls: int) -> Shown:
    """Each cause bears the mark of a total that is too low."""
    return Shown(cause, cells.tokens(round(charge.tokens)), structs.replace(charge.cost, inexact_calls=inexact_calls))


def sheet_of(charged: Charged, total: Sums, runs: int = 0, hidden: int = 0) -> Sheet[Shown]:
    columns: list[Column[Shown]] = [
        name("Cause", lambda row: cells.cause(row.cause)),
        name("What it is", lambda row: meaning_of(row.cause), ""),
        figure("Tokens", lambda row: row.tokens),
        figure("Cost", lambda row: row.cost),
    ]
    if runs:
        columns.append(figure("Per run", lambda row: cells.typical(_per_run(row.cost.usd, runs), total)))
    columns.append(share(lambda row: _share(row.cost.usd, total.cost_usd)))
    rows = [_shown(*each, total.inexact_calls) for each in charged]
    return Sheet(columns, rows, Shown(Cause("total"), cells.total_tokens(total), Cost.of(total)), hidden)


def cells_of(cause: Cause, charge: Charge, whole: Cost) -> tuple[str, ...]:
    """A row of `sheet_of`, which is too slow to make for each of a page's calls."""
    _, tokens, cost = _shown(cause, charge, whole.inexact_calls)
    return *_names_of(cause), tokens, str(cost), cells.percent(_share(cost.usd, whole.usd))


@cache
def _names_of(cause: Cause) -> tuple[str, str]:
    return printable(cells.cause(cause)), meaning_of(cause) or ""


def meaning_of(cause: Cause) -> str | None:
    is_fixed = cause.cause not in ("tool", "earlier")
    return (is_fixed and BY_NAME.get((cause.name or "").partition(":")[0])) or MEANINGS.get(cause.cause)


def in_words(finding: Finding) -> list[str]:
    """Its headline, why, and what to change."""
    saving = f"{'at most ' * (finding.basis == 'at most')}{cells.dollars(finding.saving_usd)}"
    headline = f"{finding.finding.capitalize()}: save {saving} ({cells.percent(finding.share)})"
    return list(map(printable, (headline, f"{finding.evidence} {SURENESS[finding.basis]}", finding.edit)))


def drawn(finding: Finding) -> Group:
    headline, *rest = in_words(finding)
    return Group(Text(headline, "bold"), Padding(Text("\n".join(rest)), (0, 0, 0, 2), expand=False))


def last_word_on(findings: list[Finding], evidence: Evidence, skill: str | None) -> str:
    charges, current = evidence.charges(), evidence.current()
    words = ["These savings overlap, so do not add them."] * (len(findings) > 1)
    if not findings:
        has_causes = any(cause not in (UNKNOWN, OTHER) for cause in charges)
        words.append("Nothing stands out." if has_causes else "These lines have no causes to judge by.")
    if skill and current.groups and len(current.groups) < len(evidence.groups):
        cost = cells.dollars(dollars_in(current.charges()))
        words.append(f"The advice is for the skill's current version, which cost {cost}.")
    if all(each.finding != "large opening" for each in findings) and (thousand := on_a_thousand(charges)):
        words.append(thousand)
    return " ".join(words)


def _share(dollars: float | None, whole: float | None) -> float | None:
    return dollars / whole if dollars is not None and whole else None


def _per_run(dollars: float | None, runs: int) -> float | None:
    return dollars / runs if dollars is not None and runs else None
