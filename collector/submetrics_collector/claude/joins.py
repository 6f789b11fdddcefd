"""One call in several files.

`/branch` copies a subagent's transcript into the new session, "Move to background" links to it, `/clear` continues it
there, and some releases start a new file for each turn of a teammate. People copy folders too. One rule covers all:
a call is the distinct rows of those files, and it belongs to the session that its first row names.
"""

from __future__ import annotations

import os

from .. import values
from .agent import Agent
from .layout import agent_id_in
from .rows import Rows, first_row, member_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..context import Context
    from .layout import SessionFiles
    from .session import Session


class DistinctRows(Rows):
    """The rows of several files, each once. The size is that of the first file, which is what a sweep compares."""

    def __init__(self, paths: list[str], context: Context) -> None:
        super().__init__(paths[0])
        self._files = [Rows(path, context) for path in paths]
        self._holders: dict[object, Rows] = {}

    def __iter__(self) -> Iterator[bytes]:
        for rows in self._files:
            for raw in rows:
                if self._holders.setdefault(member_of(raw, b"uuid") or hash(raw), rows) is rows:
                    yield raw
        self.position, self.unfinished = self._files[0].size, b"".join(rows.unfinished for rows in self._files)

    def waiting(self) -> int:
        return sum(rows.waiting() for rows in self._files)

    @property
    def size(self) -> int:
        return self.position


def join(session: Session, agent: Agent) -> tuple[Session, Agent]:
    """The session that started a subagent, and the subagent with all its files read."""
    if not agent.whole:
        paths, context = _files_of(agent, session.files, session.context), session.context
        agent.whole = agent
        if len(paths) > 1:
            agent.whole = Agent(agent_id_in(paths[0]), paths, DistinctRows(paths, context), context.parse)
            agent.whole.read_meta(agent.meta)
    agent.whole.read()
    return _home_of(agent.whole, session), agent.whole


def _home_of(agent: Agent, session: Session) -> Session:
    """Where the files of that session are gone, this session's copies stand in."""
    own = session.files
    if agent.home in (None, own.id) or "/" in str(agent.home):
        return session
    path = f"{own.project.folder}/{agent.home}.jsonl"
    home = session.other(path if os.path.exists(path) else own.path, agent.home)
    if not agent.path.startswith(f"{home.files.folder}/"):
        home.files.folder = own.folder
    return home


def _files_of(agent: Agent, session: SessionFiles, context: Context) -> list[str]:
    """In the order of their rows."""
    candidates = {agent.path, *session.project.transcripts_of(agent.id)}
    openings = {path: first_row(path) for path in sorted(candidates)}  # without one of them, the call must wait
    if agent.is_turn_of_teammate:
        openings.update({path: session.opening_row(path) for path in sorted(session.transcripts().values())})
    openings = {path: row for path, row in openings.items() if row}
    found = [agent.path] if agent.path in openings else []
    for known in found:  # it grows as we go
        found += [path for path in openings if path not in found and _are_one_call(known, path, openings)]
    if len(found) == 1:
        return found

    def order(path: str) -> tuple[object, ...]:
        row = openings[path]
        latest = max((member_of(raw, b"timestamp") for raw in Rows(path, context)), default=b"")
        return bool(row.get("parentUuid")), str(row.get("timestamp")), latest, f"/{row.get('sessionId')}/" not in path

    return sorted(found, key=order)


def _are_one_call(one: str, other: str, openings: dict[str, values.Json]) -> bool:
    """They start with the same row, or one goes on from a row of the other."""
    if (openings[one].get("uuid") or openings[one]) == (openings[other].get("uuid") or openings[other]):
        return True
    parents = (
        (values.text(openings[later].get("parentUuid")), earlier) for later, earlier in ((one, other), (other, one))
    )
    return any(parent and any(parent.encode() in raw for raw in Rows(earlier)) for parent, earlier in parents)
