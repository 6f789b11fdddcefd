"""A session as a tree: each prompt's turn, with the rest of its work and its subagents beneath it."""

from collections.abc import Iterable

from .call import Call
from .tree import Node, tree_of


def session_tree(calls: Iterable[Call]) -> list[Node[Call]]:
    """A turn is the first stretch of the main conversation for a prompt, and gets a description that says so."""
    ordered = sorted(calls, key=lambda call: (call.kind == "side", call.started))
    turns: dict[object, Call] = {}
    for call in ordered:
        if call.kind == "main":
            turns.setdefault(call.prompt_id or call.agent_id, call)
    numbers = {turn: number for number, turn in enumerate(turns.values(), 1)}
    ids = {call.agent_id for call in ordered}
    members, latest = [], None
    for call in ordered:
        turn, changes = turns.get(call.prompt_id) if call.prompt_id else latest, {}
        if call in numbers:
            latest, changes = call, {"description": f"turn {numbers[call]}"}
        elif turn and call.kind != "side" and (call.parent_agent_id is None or call.parent_agent_id not in ids):
            changes = {"parent_agent_id": turn.agent_id or ""}
        members.append(call.shown_with(**changes) if changes else call)
    return tree_of(members)
