"""One session's files: the main transcript, and the folder of subagents beside it."""

from __future__ import annotations

import os

from .. import files, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json, Parser
    from .agent import Agent
    from .compactions import Compactions
    from .conversation import Conversation

HELPERS = ("aprompt_suggestion-", "acompact-", "aside_question-")  # Claude Code's own, not calls


def claude_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


class Session:
    """The readers are imported on first use, because most events find nothing to read."""

    def __init__(
        self,
        session_id: str,
        path: str | None,
        state: str | None = None,
        cwd: str | None = None,
        parse: Parser = values.parse,
    ) -> None:
        """`path` is the main transcript's, and `state` a folder in which to cache what it says."""
        self.id = session_id
        self.path = path
        self.folder = path and os.path.join(path.removesuffix(".jsonl"), "subagents")
        self.cwd = cwd
        self.parse = parse
        self._cache_path = state and f"{state}/main-transcript"
        self._conversation: Conversation | None = None
        self._compactions: Compactions | None = None
        self._openings: dict[str, Agent] = {}

    def transcripts(self) -> dict[str, str]:
        """The transcript's path for each subagent that has one or has a meta file."""
        if not self.folder:
            return {}
        workflows = f"{self.folder}/workflows"
        found = {}
        for folder in (self.folder, *(f"{workflows}/{run}" for run in files.names(workflows))):
            for name in files.names(folder):
                if name.startswith("agent-") and name.endswith((".jsonl", ".meta.json")):
                    agent_id = name[6:].removesuffix(".jsonl").removesuffix(".meta.json")
                    if agent_id not in found and not agent_id.startswith(HELPERS):
                        found[agent_id] = f"{folder}/agent-{agent_id}.jsonl"
        return found

    def agent(self, agent_id: str, path: str | None = None) -> Agent:
        from .agent import Agent

        if not (path and _has_files(path)) and self.folder and "/" not in agent_id:
            usual = f"{self.folder}/agent-{agent_id}.jsonl"
            path = usual if _has_files(usual) else self.transcripts().get(agent_id, path or usual)
        agent = Agent(agent_id, path, self.parse)
        agent.read_meta()
        return agent

    def agent_started_by(self, tool_use_id: str | None) -> Agent | None:
        return self._agent_with("toolUseId", tool_use_id)

    def agent_called(self, name: str | None) -> Agent | None:
        """By its id, or by the name that it was given."""
        return self.agent(name) if name and name in self.transcripts() else self._agent_with("name", name)

    def _agent_with(self, key: str, value: str | None) -> Agent | None:
        if not value:
            return None
        for agent_id, path in self.transcripts().items():
            if value.encode() in files.read(path.removesuffix(".jsonl") + ".meta.json"):
                agent = self.agent(agent_id, path)
                if agent.meta.get(key) == value:
                    return agent
        return None

    def agent_described_as(self, description: str | None) -> Agent | None:
        """The latest with this description, among those whose meta file names no tool use."""
        agents = (self.agent(agent_id, path) for agent_id, path in self.transcripts().items() if description)
        matches = (each for each in agents if not each.tool_use_id and each.asked.get("description") == description)
        return max(matches, key=lambda each: files.stat(each.path).changed, default=None)

    def opening(self, agent_id: str) -> Agent:
        """A subagent with only the start of its transcript read."""
        if agent_id not in self._openings:
            agent = self.agent(agent_id)
            agent.read(opening_only=True)
            self._openings[agent_id] = agent
        return self._openings[agent_id]

    def keep_opening(self, agent: Agent) -> None:
        """Spare `opening` from reading again what this subagent has read."""
        self._openings[agent.id] = agent

    def conversation(self) -> Conversation:
        from .conversation import Conversation

        self._conversation = self._conversation or Conversation.load(self.path, self._cache_path)
        self._conversation.read(self.parse, self._cache_path)
        return self._conversation

    def compactions(self, agent_id: str) -> list[Json]:
        path = f"{self.folder}/model-calls/calls.jsonl.record"
        if not self.folder or not os.path.isfile(path):
            return []
        from .compactions import Compactions

        self._compactions = self._compactions or Compactions(path)
        self._compactions.read()
        return self._compactions.of(agent_id)


def sessions_on_disk() -> list[Session]:
    """Every session that has started a subagent and that Claude Code has not yet deleted."""
    projects = f"{claude_folder()}/projects"
    paths = (
        f"{projects}/{project}/{name}"
        for project in files.names(projects)
        for name in files.names(f"{projects}/{project}")
    )
    return [
        Session(os.path.basename(path), f"{path}.jsonl") for path in sorted(paths) if os.path.isdir(f"{path}/subagents")
    ]


def _has_files(path: str) -> bool:
    return os.path.exists(path) or os.path.exists(path.removesuffix(".jsonl") + ".meta.json")
