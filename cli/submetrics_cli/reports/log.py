"""Single calls."""

from collections.abc import Iterable, Sequence

from rich.console import RenderableType
from rich.table import Table

from submetrics_client.clock import stamp
from submetrics_client.log.fields import TOKEN_KINDS
from submetrics_ledger.call import Call
from submetrics_ledger.summary import sums_of

from ..terminal import console
from . import cells
from .output import Report, Row, most_rows, table
from .selection import Selection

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


def table_of(calls: Sequence[Call], out_of: int, selection: Selection) -> Table:
    """On a narrow terminal the description gets the room of some other columns. `call` shows those."""
    sums, has_who = [sums_of([call]) for call in calls], bool(selection.who(calls))
    columns: dict[str, Iterable[RenderableType]] = {
        "|Id": (cells.name(each, cells.NONE, "dim") for each in cells.short_ids(calls)),
        "|Ended": (cells.moment(call.ended) for call in calls),
        "<Who": (cells.name(selection.who([call]), cells.NONE) for call in calls),
        "<Skill": (cells.name(call.skill, cells.NONE) for call in calls),
        "<Description": cells.tasks(calls),
        "<Model": (cells.name(call.model, cells.NONE) for call in calls),
        "Tokens": map(cells.total_tokens, sums),
        "Time": (cells.duration(call.duration_ms / 1000 or None) for call in calls),
        "Cost": map(cells.cost, sums),
    }
    left_out = [] if has_who else ["<Who"]
    if console().width < ROOMY_WIDTH:
        left_out += ["Time", *["<Model", "Tokens"] * has_who]
    shown = {header: column for header, column in columns.items() if header not in left_out}
    drawn = table(*shown, hidden=out_of - len(calls))
    for row in zip(*shown.values(), strict=True):
        drawn.add_row(*row)
    return drawn


def report(selection: Selection, sort: str, limit: int | None, form: str) -> Report:
    query, total = selection.chosen, selection.chosen.total()
    calls = query.calls(sort, most_rows(limit, form))
    return Report(
        query,
        total,
        (*COLUMNS, *LATER_COLUMNS),
        map(row_of, calls),
        lambda: [table_of(list(calls), query.count(), selection)],
    )
