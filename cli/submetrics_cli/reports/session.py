"""One session: who started whom, and what ran side by side."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from submetrics_client.clock import stamp
from submetrics_ledger.call import Call
from submetrics_ledger.errors import UserError
from submetrics_ledger.filters import meant_by
from submetrics_ledger.index.query import Query
from submetrics_ledger.sessions import session_sums
from submetrics_ledger.summary import Sums, sums_of
from submetrics_ledger.tree import Node
from submetrics_ledger.turns import session_tree
from submetrics_ledger.words import counted

from ..terminal import printable
from . import cells, log
from .output import Report, Row, table
from .selection import Selection

COLUMNS = (*log.COLUMNS, "started", "depth", "rolled_up_cost_usd", *log.LATER_COLUMNS)
TIMELINE_CELLS = 12


def report(selection: Selection, wanted: str) -> Report:
    keys = selection.chosen.sessions()
    key = _find(wanted, keys, selection.chosen) if keys else None
    query = selection.chosen.of_session(key)
    calls = list(query.calls())
    nodes = session_tree(calls)

    def draw() -> Iterator[RenderableType]:
        project, started, ended, total, _ = session_sums(calls)
        by = f", by {who}" if (who := selection.who(calls)) else ""
        facts = f"{cells.moment(started)}, {counted(total.calls, 'call')}, {cells.cost(total)}"
        if kinds := cells.kinds_apart(total):
            costs = zip(kinds, cells.costs_by_kind(total, kinds), strict=True)
            facts += f" ({', '.join(f'{cells.KIND_HEADERS[kind].lower()} {cost}' for kind, cost in costs)})"
        yield Text.assemble((printable(f"Session {key}"), "bold"), printable(f" in {project}{by}"), f"\n{facts}")
        drawn = table(
            "|Id",
            "<Call",
            "<Skill",
            "Own",
            "In all",
            "Time",
            "|0" + cells.duration(ended - started).rjust(TIMELINE_CELLS - 1),
        )
        tasks = cells.tasks([node.member for node in nodes], (node.depth for node in nodes))
        ids = cells.short_ids([node.member for node in nodes])
        for node, task, short_id in zip(nodes, tasks, ids, strict=True):
            call = node.member
            drawn.add_row(
                cells.name(short_id, cells.NONE, "dim"),
                task,
                cells.name(call.skill, cells.NONE),
                str(call.spent),
                cells.cost(_rolled_up(node)),
                cells.duration(call.duration_ms / 1000),
                _timeline(call, started, ended),
            )
        yield drawn

    return Report(query, sums_of(calls), COLUMNS, map(_row, nodes), draw, lambda: {"session": key}, tells_period=False)


def _find(wanted: str, keys: list[str | None], query: Query) -> str | None:
    if wanted == "last":
        return query.last_session()
    if not (matches := meant_by("session", wanted, set(filter(None, keys)))):
        raise UserError(f"no session starts with {wanted!r}. `submetrics sessions` lists them.")
    return matches[0]


def _rolled_up(node: Node[Call]) -> Sums:
    return sums_of(node.family)


def _row(node: Node[Call]) -> Row:
    place = {"started": stamp(node.member.started), "depth": node.depth}
    return {**log.row_of(node.member), **place, "rolled_up_cost_usd": _rolled_up(node).cost_usd}


def _timeline(call: Call, started: float, ended: float) -> Text:
    def cell(when: float) -> int:
        return round((when - started) / (ended - started or 1) * TIMELINE_CELLS)

    busy: set[int] = set()
    for start, end in call.spans:
        first = min(cell(start), TIMELINE_CELLS - 1)
        busy.update(range(first, max(cell(end), first + 1)))
    return Text.assemble(*(("━", "cyan") if index in busy else ("·", "dim") for index in range(TIMELINE_CELLS)))
