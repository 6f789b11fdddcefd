"""What a cost consists of, and what to change."""

from collections.abc import Iterator

from rich.text import Text

from submetrics_ledger.advice import advice_on
from submetrics_ledger.charges import UNKNOWN, shown
from submetrics_ledger.evidence import Evidence
from submetrics_ledger.runs import finished, runs_of_one_skill
from submetrics_ledger.words import counted

from ..habits import habits_behind
from ..terminal import printable
from ..transcripts.items import Result, View, view_of
from . import causes, cells
from .call import find_call
from .output import Drawn, Report, Row, most_rows
from .selection import Selection
from .sheets import Column, Sheet, figure, name
from .verdicts import what_they_called

CHART_WIDTH, BLOCKS = 60, "▁▂▃▄▅▆▇█"
RESULT_COLUMNS: list[Column[Result]] = [
    name("Tool", lambda result: result.tool),
    name("Most expensive results", lambda result: result.target),
    figure("Cost", lambda result: result.cost_usd, cells.dollars),
]


def report(selection: Selection, call_id: str | None, limit: int | None, form: str) -> Report:
    prices, query = selection.logged.table.prices, selection.chosen
    if call_id is not None:
        query, _ = find_call(query, call_id)
    total, evidence = query.total(), Evidence(query.calls(), prices)
    charges = evidence.charges()
    skill = next((call.skill for call in query.calls(limit=1)), None) if query.filters.skill is not None else None
    runs = runs_of_one_skill(query) if skill else []
    called = what_they_called(runs, query.scope) if call_id is None else ""
    advice = advice_on(evidence, habits_behind(query, selection.logged, charges, has_skills=bool(skill)), skill)
    every = shown(charges, is_of_one_skill=bool(skill))
    charged = every[: most_rows(limit, form)]
    is_of_one = call_id is not None or query.filters.session is not None
    view = view_of(query) if total.kinds and is_of_one and form != "csv" else None

    def draw() -> Iterator[Drawn]:
        if skill:
            yield Text.assemble((printable(skill), "bold"), f": {counted(len(runs), 'run')}, {cells.cost(total)}.")
        yield causes.sheet_of(charged, total, finished(runs), len(every) - len(charged))
        if called:
            yield printable(f"A run also pays for the skills that it calls: {called}.")
        if is_of_one:
            yield from _view(view)
        yield from map(causes.drawn, advice)
        if words := causes.last_word_on(advice, evidence, skill):
            yield printable(words)
        if UNKNOWN in charges:
            yield causes.ON_UNKNOWN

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


def _view(view: View | None) -> Iterator[Drawn]:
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
        yield Sheet(RESULT_COLUMNS, view.tool_results)
