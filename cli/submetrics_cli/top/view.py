"""The open sessions as a table that fits the screen, or as JSON."""

import math
import time
from typing import Any

from msgspec.structs import asdict
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from submetrics_daemon.live import LiveCall, LiveSession, Picture, Spending
from submetrics_ledger.config import Budget
from submetrics_ledger.cost import Cost
from submetrics_ledger.projects import project_name
from submetrics_ledger.search import SHORT_ID
from submetrics_ledger.tree import Node, tree_of
from submetrics_ledger.words import TOO_LOW, UNPRICED, counted

from ..reports import cells
from ..reports.notes import LEFT_OUT, LIST_PRICES
from ..reports.resuming import resume_command
from ..terminal import printable

OF_CALL = ("agent_id", "parent_agent_id", "skill", "model", "description", "status", *Spending.__struct_fields__)
OF_SESSION = ("session", "project", "title", "running", *Spending.__struct_fields__, "usd_per_minute")
MOST_ENDED = 3
FIGURES = (("Model", 6), ("Age", 6), ("Reqs", 4), ("Tokens", 6), ("Cost", 9))


def document(picture: Picture, scope: str) -> dict[str, Any]:
    def call_of(node: Node[LiveCall]) -> dict[str, Any]:
        fields = {name: getattr(node.member, name) for name in OF_CALL}
        return {**fields, "depth": node.depth, "age_s": _age(node.member)}

    def session_of(session: LiveSession) -> dict[str, Any]:
        fields = {name: getattr(session, name) for name in OF_SESSION}
        subagents, main = list(map(call_of, _tree(session))), session.main and asdict(session.main)
        resume = resume_command(session.session)
        return {**fields, "calls": len(subagents), "subagents": subagents, "main": main, "resume": resume}

    sessions = [session_of(each.in_scope(scope)) for each in _open(picture)]
    ended = [session_of(each.in_scope(scope)) for each in picture.ended]
    return {"sessions": sessions, "budget": picture.budget.fields(), "scope": scope, "ended": ended}


def draw(picture: Picture, scope: str, height: float = math.inf) -> RenderableType:
    whole = _open(picture)
    sessions = [each.in_scope(scope) for each in whole]
    ended = [each.in_scope(scope) for each in picture.ended[-MOST_ENDED:]]
    notes = [
        *(line for each in ended for line in _ending(each)),
        *(_line(note, "dim") for note in _notes([*sessions, *ended], scope)),
    ]
    if not sessions:
        return Group(Text("No session is open."), *notes * bool(ended))
    rooms = _share(
        [len(session.subagents) for session in sessions],
        height - 1 - len(notes) - sum(1 + len(_title(each)) + bool(each.main) for each in sessions),
    )
    pieces: list[RenderableType] = [_table(has_header=True)]
    for session, unscoped, room in zip(sessions, whole, rooms, strict=True):
        pieces += [_heading(session, unscoped, picture.budget), *_title(session), *_calls(session, room)]
    return Group(*pieces, *notes)


def _open(picture: Picture) -> list[LiveSession]:
    """The busiest first."""
    sessions = (each for each in picture.sessions if each.is_active)
    return sorted(sessions, key=lambda each: (not each.running, -(each.cost_usd or 0), each.session))


def _tree(session: LiveSession) -> list[Node[LiveCall]]:
    return tree_of(sorted(session.subagents, key=lambda call: (call.started or math.inf, call.agent_id)))


def _share(needs: list[int], room: float) -> list[int]:
    """Equal shares of the rows, with what a small session leaves going to the others."""
    shares = [0] * len(needs)
    for done, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[index] = int(min(needs[index], max(0, room) / (len(needs) - done)))
        room -= shares[index]
    return shares


def _name(session: LiveSession) -> str:
    project = project_name(session.project or "")
    return f"{session.session[:SHORT_ID]} {project if len(project) <= 16 else project[:15] + '…'}"


def _title(session: LiveSession) -> list[Text]:
    """It has a line of its own, as the heading's figures fill a narrow terminal."""
    title = session.title or session.stand_in_title
    return [_line(f"  {title}", "italic")] if title else []


def _ending(session: LiveSession) -> list[Text]:
    total = f"{_name(session)}: ended at {cells.cost(session)}, {counted(len(session.subagents), 'call')}"
    command = resume_command(session.session)
    return [_line(total, ""), *_title(session), *[_line(f"  {command}", "dim")] * bool(command)]


def _heading(session: LiveSession, whole: LiveSession, budget: Budget) -> Text:
    """`whole` is the session before the scope was applied."""
    cost, calls, limited = cells.cost(session), f"{len(whole.subagents):,}", whole.in_scope(budget.scope)
    spent = ((limited.cost_usd or 0, budget.session_usd), (len(whole.subagents), budget.session_calls))
    is_past = any(limit is not None and amount >= limit for amount, limit in spent)
    limit = "" if budget.session_usd is None else f" of {cells.dollars(budget.session_usd)}"
    who = "in all" if budget.scope == "all" else "subagents"
    cost += limit if limited.total_tokens == session.total_tokens else f" ({who} {cells.cost(limited)}{limit})"
    if budget.session_calls is not None:
        calls += f" of {budget.session_calls:,}"
    facts = f"{cost}, {cells.dollars(session.usd_per_minute)}/min, {whole.running:,} running, {calls} in all"
    return _line(f"{_name(session)}: {facts}", "bold red" if is_past else "bold")


def _calls(session: LiveSession, room: int) -> list[RenderableType]:
    """With too few rows, those that run come first, the most expensive first, and then the latest."""

    def urgency(node: Node[LiveCall]) -> tuple[bool, float, int]:
        if any(call.status == "running" for call in node.family):  # a parent never ranks below its child
            return True, Cost.sum(map(Cost.of, node.family)).dollars, -node.depth
        return False, max(call.started or 0 for call in node.family), -node.depth

    nodes = _tree(session)
    ranked = sorted(nodes, key=urgency, reverse=True)
    hidden = {node.member.agent_id: node.member for node in ranked[max(0, room - 1) :] if len(nodes) > room}
    table = _table(has_header=False)
    if main := session.main:
        table.add_row(
            "  main conversation", "", "", "", f"{main.requests:,}", cells.total_tokens(main), cells.cost(main)
        )
    for call, depth, _ in nodes:
        if call.agent_id not in hidden:
            status = "done" if call.status == "completed" else call.status
            table.add_row(
                Text.assemble(
                    *cells.flags(status, "  " + cells.indent(depth)), printable(call.description or "(no description)")
                ),
                *(_line(name or cells.NONE, "") for name in (call.skill, call.model)),
                *(cells.duration(_age(call)), f"{call.requests:,}", cells.total_tokens(call), cells.cost(call)),
                style=None if call.status == "running" else "dim",
            )
    running = sum(call.status == "running" for call in hidden.values())
    more = _line(f"  and {len(hidden):,} more, {running:,} of them running", "dim")
    return [*([table] if table.rows else []), *([more] if hidden and room else [])]


def _table(*, has_header: bool) -> Table:
    """The widths do not depend on the cells, so every session's table lines up under one header."""
    texts = (Column("Subagent", ratio=5, no_wrap=True), Column("Skill", ratio=2, no_wrap=True))
    figures = (
        Column(name, width=width, no_wrap=True, justify="left" if name == "Model" else "right")
        for name, width in FIGURES
    )
    return Table(*texts, *figures, box=None, expand=True, padding=(0, 1, 0, 0), pad_edge=False, show_header=has_header)


def _notes(sessions: list[LiveSession], scope: str) -> list[str]:
    notes = []
    total = Cost.sum(map(Cost.of, sessions))
    if total.inexact_calls:
        notes.append(f"{TOO_LOW} Too low: a count is a lower bound, or missing.")
    if unpriced := total.unpriced_tokens:
        notes.append(f"{UNPRICED} Leaves out {cells.tokens(unpriced)} unpriced tokens. `submetrics doctor` says more.")
    return [*notes, LIST_PRICES + (LEFT_OUT[scope] or " Side requests excluded.")]


def _age(call: LiveCall) -> float | None:
    """How long it has run, or ran."""
    if call.status == "running":
        return call.started and round(max(0, time.time() - call.started), 1)
    return None if call.duration_ms is None else call.duration_ms / 1000


def _line(text: str, style: str) -> Text:
    return Text(printable(text), style, no_wrap=True, overflow="ellipsis")
