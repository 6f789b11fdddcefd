"""Single calls."""

from collections.abc import Mapping, Sequence

from submetrics_collector.clock import stamp
from submetrics_collector.log.fields import TOKEN_KINDS
from submetrics_ledger.call import Call
from submetrics_ledger.summary import sums_of

from ..terminal import console
from . import cells
from .output import Report, Row, most_rows
from .selection import Selection
from .sheets import Column, Kind, Sheet, figure, name, text

COLUMNS = (
    *("ts", "session", "project", "skill", "model", "subagent_type", "status", "accuracy", "agent_id"),
    *("parent_agent_id", "description", "prompt_id", "skill_version", "requests", "duration_ms", "total_tokens"),
    *(*TOKEN_KINDS, "unpriced_tokens", "cost_usd"),
)
ROOMY_WIDTH = 100
LATER_COLUMNS = ("kind", "branch", "pr", "denied_calls", "person")  # they come last in every report


def row_of(call: Call) -> Row:
    has_count = call.total_tokens or not call.spent.uncounted_calls
    own = {"ts": stamp(call.ended), "total_tokens": call.total_tokens if has_count else None, "cost_usd": call.cost}
    return {name: own[name] if name in own else getattr(call, name) for name in (*COLUMNS, *LATER_COLUMNS)}


SKILL: Column[Call] = name("Skill", lambda call: call.skill)
ENDED: Column[Call] = text("Ended", lambda call: cells.moment(call.ended))
TOKENS: Column[Call] = figure("Tokens", lambda call: sums_of([call]), cells.total_tokens)
TIME: Column[Call] = figure("Time", lambda call: call.duration_ms / 1000 or None, cells.duration)
COST: Column[Call] = figure("Cost", lambda call: call.spent)


def id_column(calls: Sequence[Call]) -> Column[Call]:
    return text("Id", dict(zip(calls, cells.short_ids(calls), strict=True)).get, "dim")


def task_column(title: str, depths: Mapping[Call, int]) -> Column[Call]:
    def flags(call: Call) -> list[tuple[str, str]]:
        return cells.flags(call.status, cells.indent(depths.get(call, 0)), call.denied_calls)

    return Column(title, Kind.NAME, cells.description, absent="(no description)", lead=flags)


def sheet_of(calls: Sequence[Call], out_of: int, selection: Selection) -> Sheet[Call]:
    """On a narrow terminal the description gets the room of some other columns. `call` shows those."""
    has_who, is_roomy = bool(selection.who(calls)), console().width >= ROOMY_WIDTH
    who: list[Column[Call]] = [name("Who", lambda call: selection.who([call]))] if has_who else []
    details: list[Column[Call]] = [name("Model", lambda call: call.model), TOKENS] if is_roomy or not has_who else []
    columns = [id_column(calls), ENDED, *who, SKILL, task_column("Description", {}), *details, *[TIME] * is_roomy, COST]
    return Sheet(columns, calls, hidden=out_of - len(calls))


def report(selection: Selection, sort: str, limit: int | None, form: str) -> Report:
    query, total = selection.chosen, selection.chosen.total()
    calls = query.by_place().calls(sort, most_rows(limit, form))
    return Report(
        query,
        total,
        (*COLUMNS, *LATER_COLUMNS),
        map(row_of, calls),
        lambda: [sheet_of(list(calls), query.by_place().count(), selection)],
    )
