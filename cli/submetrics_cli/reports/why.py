"""What a cost consists of, and what to change."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from submetrics_ledger.advice import advice_on, opening_tokens_in
from submetrics_ledger.causes import UNKNOWN, charges_of, shown
from submetrics_ledger.runs import finished, runs_of_one_skill
from submetrics_ledger.summary import sums_of
from submetrics_ledger.words import counted

from ..terminal import printable
from ..transcript_view import View, view_of
from . import causes, cells
from .call import find_call
from .output import Report, Row, most_rows, table
from .selection import Selection
from .versions import what_they_called

CHART_WIDTH, BLOCKS = 60, "▁▂▃▄▅▆▇█"


def report(selection: Selection, call_id: str | None, limit: int | None, form: str) -> Report:
    prices, query = selection.logged.table.prices, selection.chosen
    if call_id is not None:
        query, _ = find_call(query, call_id)
    calls = list(query.calls())
    total, charges = sums_of(calls), charges_of(calls, prices)
    skill = calls[0].skill if calls and query.filters.skill is not None else None
    runs = runs_of_one_skill(query) if skill else []
    called = what_they_called(runs, query.scope) if call_id is None else ""
    advice = advice_on(calls, charges, prices, opening_tokens_in(selection.logged) if skill else None)
    every = shown(charges)
    charged = every[: most_rows(limit, form)]
    is_of_one = call_id is not None or query.filters.session is not None
    view = view_of(calls, prices) if calls and is_of_one and form != "csv" else None

    def draw() -> Iterator[RenderableType]:
        if skill:
            yield Text.assemble((printable(skill), "bold"), f": {counted(len(runs), 'run')}, {cells.cost(total)}.")
        yield causes.table_of(charged, total, finished(runs), len(every) - len(charged))
        if called:
            yield printable(f"A run also pays for the skills that it calls: {called}.")
        if is_of_one:
            yield from _view(view)
        for each in advice:
            words = Text(f"{printable(each.evidence)}\n{printable(each.edit)}")
            yield Group(
                Text(printable(causes.headline(each, total)), "bold"), Padding(words, (0, 0, 0, 2), expand=False)
            )
        yield from filter(None, [causes.last_word_on(advice)])
        if UNKNOWN in charges:
            yield "`unknown` is work that was logged without causes. `submetrics backfill` adds them for 30 days."

    def extras() -> Row:
        spot = view and {
            "context_tokens": view.context_tokens,
            "tool_results": [each._asdict() for each in view.tool_results],
        }
        return {
            "skill": skill,
            "runs": len(runs) or None,
            "advice": [each._asdict() for each in advice],
            "transcript": spot,
        }

    rows = causes.rows_of(charged, total, finished(runs))
    return Report(query, total, causes.COLUMNS, rows, draw, extras, tells_period=not is_of_one)


def _view(view: View | None) -> Iterator[RenderableType]:
    if view is None:
        yield "It has no transcript of its own on this machine, so there is no more detail."
        return
    if sizes := view.context_tokens:
        step, top = -(-len(sizes) // CHART_WIDTH), max(sizes) or 1
        chart = "".join(
            BLOCKS[max(sizes[at : at + step]) * (len(BLOCKS) - 1) // top] for at in range(0, len(sizes), step)
        )
        facts = (
            f"Context over {counted(len(sizes), 'request')}: from {cells.tokens(sizes[0])}, at most {cells.tokens(top)}"
        )
        yield Text.assemble(facts, "\n", (chart, "cyan"))
    if view.tool_results:
        drawn = table("<Tool", "<Most expensive results", "Cost")
        for tool, target, dollars in view.tool_results:
            drawn.add_row(cells.name(tool), cells.name(target, cells.NONE), cells.dollars(dollars))
        yield drawn
        yield Text("These are from whole transcripts, and include what later prompts paid as `earlier`.", "dim")
