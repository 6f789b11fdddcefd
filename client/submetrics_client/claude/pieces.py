"""`/clear` starts a new session, and the transcript of a running subagent goes on in that one's folder."""

from __future__ import annotations

import os

from .. import files, values
from .rows import Rows
from .session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .agent import Agent


def join(session: Session, agent: Agent) -> tuple[Session, Agent]:
    """The session that started a subagent, and the subagent with every piece of its transcript read."""
    if not session.path:
        return session, agent
    project = os.path.dirname(session.path)
    below = agent.path.removeprefix(session.path.removesuffix(".jsonl"))
    others = {f"{project}/{name}{below}": name for name in files.names(project) if not name.endswith(".jsonl")}
    paths = [path for path in others if os.path.exists(path)]
    chain = [agent.path]
    while earlier := next((path for path in paths if path not in chain and _follows(chain[0], path)), None):
        chain.insert(0, earlier)
    while later := next((path for path in paths if path not in chain and _follows(path, chain[-1])), None):
        chain.append(later)
    if len(chain) == 1:
        return session, agent

    if chain[0] != agent.path:
        session = Session(others[chain[0]], f"{project}/{others[chain[0]]}.jsonl", parse=session.parse)
    whole = session.agent(agent.id, chain[0])
    for path in chain[1:]:
        whole.read()
        whole.reader.rows.go_on_in(path)
    whole.read()
    return session, whole


def _follows(later: str, earlier: str) -> bool:
    first = next((values.parse(raw) for raw in Rows(later) if b'"parentUuid"' in raw), {})
    parent = values.text(first.get("parentUuid"))
    return parent is not None and any(parent.encode() in raw for raw in Rows(earlier))
