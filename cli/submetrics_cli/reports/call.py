"""One call, with all that is known of it."""

from collections.abc import Iterator

from rich.table import Column, Table
from rich.text import Text

from submetrics_collector.clock import stamp
from submetrics_ledger.call import Call
from submetrics_ledger.charges import charges_of, shown
from submetrics_ledger.errors import UserError
from submetrics_ledger.index.query import Query
from submetrics_ledger.search import SHORT_ID
from submetrics_ledger.summary import sums_of
from submetrics_ledger.turns import session_tree

from ..terminal import printable
from ..transcripts.finding import Transcripts
from . import causes, cells, log
from .output import Drawn, Report, Row
from .selection import Selection
from .sheets import Sheet, count, text


def find_call(query: Query, wanted: str) -> tuple[Query, Call]:
    """The call, and a query for it alone."""
    calls = list(query.of_agent(wanted).calls())
    matches = [call for call in calls if call.agent_id == wanted] or calls
    if not matches:
        raise UserError(f"no call within the scope and filters has an id like {wanted!r}. `submetrics log` lists them.")
    if len(matches) > 1:
        named = ", ".join(f"{call.agent_id} in session {(call.session or '')[:SHORT_ID]}" for call in matches[:5])
        raise UserError(f"{len(matches):,} calls match {wanted!r}: {named}. Give more of the id, or --session too.")
    return query.of_session(matches[0].session).of_calls(matches), matches[0]


def report(selection: Selection, wanted: str) -> Report:
    prices, (query, call) = selection.logged.table.prices, find_call(selection.chosen, wanted)
    # As `session` shows them: a turn has a number, and is the parent of the subagents that it starts.
    members = {
        node.member.agent_id: node.member for node in session_tree(selection.logged.of_session(call.session).calls())
    }
    placed = members[call.agent_id]
    parent = members.get(placed.parent_agent_id) if placed.parent_agent_id else None
    children = [each for each in members.values() if each.parent_agent_id == call.agent_id]
    total, charged = sums_of([call]), shown(charges_of([call], prices), is_of_one_skill=False)
    parts = [Call([part], prices) for part in call.parts]
    path = next((each.path for each in Transcripts().of([call])), None)

    def draw() -> Iterator[Drawn]:
        yield Text(printable(cells.description(placed) or "(no description)"), "bold")
        yield _grid(facts_of(placed, selection.who([call]), parent))
        yield parts_sheet(parts)
        if children:
            yield Text("What it started:", "bold")
            yield log.sheet_of(children, len(children), selection)
        yield causes.sheet_of(charged, total)
        yield Text(
            printable(f"Transcript: {path}" if path else "Its transcript is not on this machine."),
            overflow="ignore",
            no_wrap=True,
        )

    def extras() -> Row:
        figures = ("status", "requests", "duration_ms", "total_tokens")
        return {
            "model_ids": _model_ids(call),
            "parts": [
                {
                    "ts": stamp(each.ended),
                    "part": each.line.part,
                    **{name: getattr(each, name) for name in figures},
                    "cost_usd": each.cost,
                }
                for each in parts
            ],
            "parent": parent and log.row_of(parent),
            "children": list(map(log.row_of, children)),
            "causes": list(causes.rows_of(charged, total)),
            "transcript": path,
        }

    return Report(
        query, total, (*log.COLUMNS, *log.LATER_COLUMNS), [log.row_of(call)], draw, extras, tells_period=False
    )


def _model_ids(call: Call) -> list[str]:
    return list(dict.fromkeys(used.model for part in call.parts for used in part.usage or () if used.model))


def facts_of(call: Call, who: str | None, parent: Call | None) -> dict[str, str | None]:
    kinds = {
        "input": call.input_tokens,
        "output": call.output_tokens,
        "cache read": call.cache_read_tokens,
        "cache write": call.cache_write_tokens,
    }
    skills = dict.fromkeys(call.field_of_part("skill", part.part) or "(none)" for part in call.parts)
    skill = call.skill and call.skill + (f" (version {call.skill_version})" if call.skill_version else "")
    return {
        "Id": call.agent_id,
        "Status": call.status,
        "Skill": ", then ".join(skills) if len(skills) > 1 else skill,
        "Type": call.subagent_type,
        "Model": ", ".join(_model_ids(call)) or call.model,
        "Tokens": ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count),
        "Parent": call.parent_agent_id and f"{call.parent_agent_id} {(parent and cells.description(parent)) or ''}",
        "Session": call.session,
        "Who": who,
        "Folder": call.line.cwd or call.project,
        "Branch": ", ".join(filter(None, (call.branch, call.pr))),
    }


def _grid(facts: dict[str, str | None]) -> Table:
    grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for name, value in facts.items():
        if value:
            grid.add_row(name, Text(printable(value)))
    return grid


def parts_sheet(parts: list[Call]) -> Sheet[Call]:
    return Sheet(
        [
            count("Part", lambda part: part.line.part),
            log.ENDED,
            text("Status", lambda part: part.status),
            count("Requests", lambda part: part.requests or None),
            *(log.TOKENS, log.TIME, log.COST),
        ],
        parts,
    )
