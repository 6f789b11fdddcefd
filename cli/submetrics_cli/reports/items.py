"""`why --tool` and `why --opening`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from submetrics_ledger.cost import Cost

from ..transcripts.items import Items, by_piece, by_target, items_in
from ..transcripts.used import used_in
from . import cells
from .output import Drawn, Report, Row, most_rows
from .selection import Selection
from .sheets import Column, Kind, Sheet, count, figure, name, share, text

TITLES = {"read": ("File", "Reads"), "bash": ("Command", "Calls")}


class Line(NamedTuple):
    fields: Row
    cost: Cost


def of_tool(selection: Selection, tool: str, limit: int | None, form: str) -> Report:
    found = items_in(selection.chosen, by_target(tool))
    lines = [Line({"name": target, "calls": each.count}, each.cost) for (_, target), each in found.tallies]
    titles = TITLES.get(tool.lower(), ("Call", "Calls"))
    columns = [name(titles[0], _field("name")), count(titles[1], _field("calls"))]
    nothing = f"The transcripts hold no result of {tool}."
    return _report(selection, found, lines, columns, ("name", "calls"), nothing, most_rows(limit, form))


def of_opening(selection: Selection, limit: int | None, form: str) -> Report:
    found = items_in(selection.chosen, by_piece)
    in_use = found.tool_uses | used_in(selection.logged, selection.chosen.filters)
    lines = []
    for (label, source), each in found.tallies:
        _, part, *server = label.split(":", 2)
        own = server[0] if server else source
        used = (part, own) in in_use if own and part in ("mcp", "skills", "agents") else None
        lines.append(Line({"part": part, "name": own or None, "tokens": round(each.tokens), "used": used}, each.cost))
    columns = [
        text("Part", _field("part")),
        name("Name", _field("name"), ""),
        figure("Size", _field("tokens"), cells.tokens),
        Column("Used", Kind.TEXT, _field("used"), lambda used: "yes" if used else "no", ""),
    ]
    nothing = "These transcripts do not record the parts of their opening. Those of forks and of old releases never do."
    return _report(
        selection, found, lines, columns, ("part", "name", "tokens", "used"), nothing, most_rows(limit, form)
    )


def _field(key: str) -> Callable[[Line], Any]:
    return lambda line: line.fields[key]


def _report(
    selection: Selection,
    found: Items,
    lines: list[Line],
    columns: list[Column[Line]],
    keys: Sequence[str],
    nothing: str,
    limit: int | None,
) -> Report:
    total, shown = selection.chosen.total(), lines[:limit]
    mark = Cost(inexact_calls=total.inexact_calls)

    def share_of(line: Line) -> float | None:
        return line.cost.usd / total.cost_usd if line.cost.usd is not None and total.cost_usd else None

    def draw() -> Iterator[Drawn]:
        if lines:
            costs = [figure("Cost", lambda line: line.cost + mark), share(share_of)]
            yield Sheet([*columns, *costs], shown, hidden=len(lines) - len(shown))
        elif found.covered != Cost():
            yield nothing
        if found.covered.dollars < 0.99 * (total.cost_usd or 0) or found.covered == Cost():
            yield f"This covers {found.covered} of {cells.cost(total)}. The other transcripts are not here."

    rows = ({**line.fields, "cost_usd": line.cost.usd, "share": share_of(line)} for line in shown)
    extras = {"covered_usd": found.covered.usd}
    return Report(selection.chosen, total, (*keys, "cost_usd", "share"), rows, draw, lambda: extras)
