"""What has been read of a session's files, so that nothing is read twice."""

from __future__ import annotations

import os

from .. import values
from .agent import Agent
from .conversation import Conversation
from .layout import SessionFiles
from .projects import project_of_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..values import Json
    from .compactions import Compactions


class Session:
    def __init__(self, files: SessionFiles, context: Context, state: str | None = None) -> None:
        """`state` is a folder in which to cache what the main transcript says."""
        self.files = files
        self.context = context
        self.is_behind = True  # its main transcript may have grown since it was read
        self._cache = state and f"{state}/main-transcript"
        self._conversation: Conversation | None = None
        self._agents: dict[str, Agent] = {}
        self._compactions: dict[str, Compactions] = {}
        self._repositories: dict[str, str | None] = {}
        self._others: dict[tuple[str, str | None], Session] = {}

    def conversation(self) -> Conversation:
        if not self._conversation:
            self._conversation = Conversation(self.files.path, self.context, self.repository_of)
            if self._cache:
                self._conversation.load(self._cache)
        try:
            if self.is_behind:
                self._conversation.read(self._cache)
        except TimeoutError:
            raise
        except OSError as error:  # the tokens are in the subagent's own transcript, and must still be logged
            self.files.note_fault(self.files.path, error)
        self.is_behind = False
        return self._conversation

    def leave_out(self, spans: dict[str, tuple[float, float]]) -> None:
        """Read the main transcript afresh, without the requests of these stretches."""
        spans = {**self.conversation().vanished, **spans}
        self._conversation, self.is_behind = Conversation(self.files.path, self.context, self.repository_of), True
        self._conversation.vanished = spans

    def agent(self, agent_id: str, hint: str | None = None) -> Agent:
        """With its meta file read, and its transcript as far as anyone has."""
        if agent_id not in self._agents or not self._agents[agent_id].size:
            self._agents[agent_id] = Agent.at(self.files.transcript_of(agent_id, hint), agent_id, self.context)
        return self._agents[agent_id]

    def opening(self, agent_id: str, *, meta_only: bool = False) -> Agent:
        """A subagent with at least the start of its transcript read. If it cannot be read, its children still count."""
        agent = Agent.at("", agent_id, self.context)
        try:
            agent = self.agent(agent_id)
            if not meta_only and not agent.totals.requests:
                agent.read(opening_only=True)
        except OSError as error:
            self.files.note_fault(agent.path, error)
        return agent

    def compactions(self, agent: Agent) -> list[Json] | None:
        """The usage of a subagent's compactions, from beside each of its files. None if that cannot be read."""
        found: dict[object, list[Json]] = {}
        for folder in {path.rpartition("/subagents/")[0] for path in agent.paths} - {""}:
            path = f"{folder}/subagents/model-calls/calls.jsonl.record"
            if os.path.exists(path):
                from .compactions import Compactions

                try:
                    found.update(self._compactions.setdefault(path, Compactions(path)).of(agent.id))
                except OSError as error:
                    self.files.note_fault(path, error)
                    return None
        return [{**entry, "model": entry["model"] or agent.totals.model} for usage in found.values() for entry in usage]

    def repository_of(self, cwd: str | None) -> str | None:
        """A line's `project`."""
        if cwd and cwd not in self._repositories:
            self._repositories[cwd] = values.text(project_of_work(cwd, self.files, self.context.home))
        return self._repositories[cwd] if cwd else None

    def other(self, path: str | None, session_id: str | None = None) -> Session:
        """Another session, which is read in the same way as this one."""
        key = session_id or os.path.basename(path or "").removesuffix(".jsonl"), path
        if key not in self._others:
            self._others[key] = Session(SessionFiles(*key, self.files.cwd), self.context)
        other = self._others[key]
        other.files.faults, other.files.project, other.is_behind = self.files.faults, self.files.project, True
        return other
