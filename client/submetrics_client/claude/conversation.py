"""What the main transcript says about how subagents came to be started."""

from __future__ import annotations

import zlib

from .. import cache, clock, files, values
from . import messages
from .reader import Reader
from .rows import Rows
from .steps import Message, Notification, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json, Parser
    from .agent import Agent

TASK_KEYS = ("agentId", "taskId", "runId", "backgroundTaskId")
WORTH_SAVING_BYTES = 128 * 1024


class Conversation:
    """Its attributes are plain JSON, so that they can be cached between hooks: a main transcript can be huge."""

    def __init__(self, path: str | None) -> None:
        self.path = path
        self.position = 0
        self.prompt: str | None = None  # the current one
        self.skill: str | None = None  # the active one
        self.dispatches: dict[str, Json] = {}  # by tool use: what was asked, and where
        self.launches: dict[str, Json] = {}  # by task: its tool use, prompt and skill
        self.unnamed: dict[str, list[Json]] = {}  # the same for subagents whose id the conversation never sees
        self.notifications: dict[str, str] = {}  # by prompt: the task that ended
        self.began: dict[str, float | None] = {}  # by prompt
        self.skill_folders: dict[str, list[str]] = {}  # by prompt: what it loaded
        self.last_skills: dict[str, str] = {}  # by prompt: what was active at its end
        self.outcomes: dict[str, str] = {}  # by task: the status that its parent was told

    @classmethod
    def load(cls, path: str | None, cache_path: str | None) -> Conversation:
        conversation = cls(path)
        saved = cache.load(cache_path) if cache_path else {}
        fits = saved.keys() == vars(conversation).keys() and saved["path"] == path
        if path and fits and saved["position"] <= files.stat(path).size:
            vars(conversation).update(saved)
        return conversation

    def read(self, parse: Parser, cache_path: str | None, deadline: float) -> None:
        """What was read by the deadline is kept, so that a later hook can go on from there."""
        start = self.position
        reader = Reader(Rows(self.path, start, deadline), parse)
        try:
            for step in reader:
                if isinstance(step, Notification):
                    self.outcomes[step.task] = step.status
                elif isinstance(step, Request) and not step.row.get("isSidechain"):
                    self._take_request(step)
                elif isinstance(step, Message) and (not step.is_unparsed_result or _may_name_a_task(step.raw)):
                    self._take_message(step)
        finally:
            self.position = reader.rows.position
            if cache_path and self.position - start >= WORTH_SAVING_BYTES:
                cache.save(cache_path, vars(self))

    def launch_of(self, agent: Agent) -> Json:
        """A teammate of some releases is known to its lead by name alone, and a subagent of 1.0 by its task."""
        if launch := self.launches.get(agent.workflow_id or agent.id):
            return launch
        started = agent.totals.time.started or 0
        like_it = self.unnamed.get(
            f"teammate {agent.teammate_name}" if agent.teammate_name else _digest(agent.task), []
        )
        return (
            min(like_it, key=lambda launch: abs(launch["when"] - started), default={}) if not agent.tool_use_id else {}
        )

    def _take_request(self, request: Request) -> None:
        self.skill = request.skill
        for use in request.tool_uses:
            if use.get("name") in messages.AGENT_TOOLS:
                asked = {**values.mapping(use.get("input")), "cwd": request.row.get("cwd"), "skill": self.skill}
                kept = ("description", "subagent_type", "model", "cwd", "skill")
                self.dispatches[str(use.get("id"))] = {
                    name: values.text(asked[name]) for name in kept if asked.get(name)
                }
                when = clock.seconds(request.row.get("timestamp")) or 0
                launch = {"tool_use": str(use.get("id")), "prompt": self.prompt, "skill": self.skill, "when": when}
                if name := values.text(asked.get("name")):
                    self.unnamed.setdefault(f"teammate {name}", []).append(launch)
                if self.prompt is None and isinstance(
                    task := asked.get("prompt"), str
                ):  # later releases have prompt ids
                    self.unnamed.setdefault(_digest(task), []).append(launch)

    def _take_message(self, message: Message) -> None:
        row = message.row
        prompt = values.text(row.get("promptId"))
        if prompt and prompt not in self.began:
            if self.prompt and self.skill:
                self.last_skills[self.prompt] = self.skill
            self.began[prompt], self.prompt, self.skill = clock.seconds(row.get("timestamp")), prompt, None
        if folder := messages.loaded_skill(message.words):
            self.skill_folders.setdefault(prompt or "", []).append(folder)
        if prompt and values.mapping(row.get("origin")).get("kind") == "task-notification":
            self.notifications.setdefault(prompt, messages.tagged(message.words, "task-id"))
        result = values.mapping(row.get("toolUseResult"))
        for block in message.results[:1]:
            launch = {"tool_use": values.text(block.get("tool_use_id")), "prompt": prompt, "skill": self.skill}
            for task in filter(None, (values.text(result.get(key)) for key in TASK_KEYS)):
                self.launches.setdefault(task, launch)
                self.outcomes.setdefault(task, str(result.get("status")))


def _may_name_a_task(raw: bytes) -> bool:
    start = raw.find(b'"toolUseResult"')
    return start >= 0 and raw.find(b'Id"', start, raw.rfind(b'"sessionId"', start)) >= 0


def _digest(task: str) -> str:
    """A task's words are never stored."""
    return f"{zlib.crc32(task.encode('utf-8', 'replace')):08x}"
