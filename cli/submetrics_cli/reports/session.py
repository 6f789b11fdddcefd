"""One session: who started whom, and what ran side by side."""

from collections.abc import Iterator

from rich.text import Text

from submetrics_collector.clock import stamp
from submetrics_ledger.call import Call
from submetrics_ledger.errors import UserError
from submetrics_ledger.filters import meant_by
from submetrics_ledger.index.query import Query
from submetrics_ledger.sessions import session_sums, stand_in_title
from submetrics_ledger.summary import Sums, sums_of
from submetrics_ledger.tree import Node
from submetrics_ledger.turns import session_tree
from submetrics_ledger.words import counted

from ..terminal import printable
from . import cells, log
from .output import Drawn, Report, Row
from .selection import Selection
from .sheets import Sheet, figure, text
from .summary import KIND_TITLES

COLUMNS = (*log.COLUMNS, "started", "depth", "rolled_up_cost_usd", *log.LATER_COLUMNS)
TIMELINE_CELLS = 12


def report(selection: Selection, wanted: str) -> Report:
    keys = selection.chosen.sessions()
    key = _find(wanted, keys, selection.chosen) if keys else None
    query = selection.chosen.of_session(key)
    calls = list(query.by_place().calls())
    nodes = session_tree(calls)

    def draw() -> Iterator[Drawn]:
        _, started, ended, total, _ = session_sums(calls)
        projects = ", ".join(dict.fromkeys(call.project for call in calls if call.project)) or "no project"
        by = f", by {who}" if (who := selection.who(calls)) else ""
        facts = f"{cells.moment(started)}, {counted(total.calls, 'call')}, {cells.cost(total)}"
        if len(total.kinds) > 1:
            costs = (
                f"{title.lower()} {cells.cost(total.kinds[kind]) if kind in total.kinds else cells.NONE}"
                for kind, title in KIND_TITLES.items()
            )
            facts += f" ({', '.join(costs)})"
        title = selection.title_of(key) or stand_in_title(calls)
        heading = printable(title or "") + "\n" * bool(title)
        yield Text.assemble(
            (heading + printable(f"Session {key}"), "bold"), printable(f" in {projects}{by}"), f"\n{facts}"
        )
        yield _sheet(nodes, started, ended)
        if command := selection.resume_command(key):
            yield Text(f"To resume it:\n  {command}", overflow="ignore", no_wrap=True)

    def extras() -> Row:
        return {"session": key, "title": selection.title_of(key), "resume": selection.resume_command(key)}

    return Report(query, sums_of(calls), COLUMNS, map(_row, nodes), draw, extras, tells_period=False)


def _sheet(nodes: list[Node[Call]], started: float, ended: float) -> Sheet[Call]:
    by_call = {node.member: node for node in nodes}
    columns = [
        log.id_column(list(by_call)),
        log.task_column("Call", {node.member: node.depth for node in nodes}),
        log.SKILL,
        figure("Own", lambda call: call.spent),
        figure("In all", lambda call: _rolled_up(by_call[call]), cells.cost),
        figure("Time", lambda call: call.duration_ms / 1000, cells.duration),
        text(
            "0" + cells.duration(ended - started).rjust(TIMELINE_CELLS - 1),
            lambda call: _timeline(call, started, ended),
            "cyan",
        ),
    ]
    return Sheet(columns, list(by_call))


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


def _timeline(call: Call, started: float, ended: float) -> str:
    def cell(when: float) -> int:
        return round((when - started) / (ended - started or 1) * TIMELINE_CELLS)

    busy: set[int] = set()
    for start, end in call.spans:
        first = min(cell(start), TIMELINE_CELLS - 1)
        busy.update(range(first, max(cell(end), first + 1)))
    return "".join("━" if index in busy else "·" for index in range(TIMELINE_CELLS))
