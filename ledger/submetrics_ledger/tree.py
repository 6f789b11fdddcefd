"""Who started whom."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar


class Member(Protocol):
    @property
    def agent_id(self) -> str | None: ...
    @property
    def parent_agent_id(self) -> str | None: ...


M = TypeVar("M", bound=Member)


class Node(NamedTuple, Generic[M]):
    member: M
    depth: int
    family: list[M]  # itself and all below it


def tree_of(members: Sequence[M]) -> list[Node[M]]:
    """Parents before their children, otherwise in the given order. One whose parent is absent is a root."""
    ids = {member.agent_id for member in members} - {None}
    children = defaultdict(list)
    for index, member in enumerate(members):
        children[member.parent_agent_id if member.parent_agent_id in ids else None].append(index)

    nodes: list[Node[M]] = []
    seen = set()
    for root in (*children[None], *range(len(members))):  # then whatever a loop of parents has hidden
        stack: list[tuple[int, tuple[Node[M], ...]]] = [(root, ())]
        while stack:
            index, above = stack.pop()
            if index in seen:
                continue
            seen.add(index)
            member = members[index]
            nodes.append(node := Node(member, len(above), []))
            for each in (*above, node):
                each.family.append(member)
            if member.agent_id:  # the pieces of a stretch share an id, and the first gets the children
                stack += [(child, (*above, node)) for child in reversed(children.pop(member.agent_id, []))]
    return nodes
