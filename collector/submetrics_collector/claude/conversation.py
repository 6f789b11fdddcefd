"""What the main transcript says: its own work, how subagents came to be started, and Claude Code's totals."""

from __future__ import annotations

import zlib

from .. import cache, clock, files, values
from . import messages
from .reader import Reader
from .rows import Rows
from .steps import Addition, Denial, Failure, Halt, Message, Note, Notification, Request
from .stretches import Stretches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..values import Json
    from .agent import Agent
    from .steps import Step

TASK_KEYS = ("agentId", "taskId", "runId", "backgroundTaskId")
WORTH_SAVING_BYTES = 128 * 1024


class Conversation:
    """Its attributes are plain JSON, so that they can be cached between hooks: a main transcript can be huge."""

    def __init__(self, path: str | None) -> None:
        self.path = path
        self.position = 0
        self.latest: object = None  # timestamp
        self.prompt: str | None = None  # the current one
        self.fork_prompt: str | None = None  # while the rows are a fork's copies, the id that it gave them all
        self.skill: str | None = None  # the active one
        self.dispatches: dict[str, Json] = {}  # by tool use: what was asked, and where
        self.launches: dict[str, Json] = {}  # by task: its tool use, prompt and skill
        self.unnamed: dict[str, list[Json]] = {}  # the same for subagents whose id the conversation never sees
        self.notifications: dict[str, str] = {}  # by prompt: the task that ended
        self.began: dict[str, float | None] = {}  # by prompt
        self.skill_folders: dict[str, list[str]] = {}  # by prompt: what it loaded
        self.last_skills: dict[str, str] = {}  # by prompt: what was active at its end
        self.outcomes: dict[str, str] = {}  # by task, or else by tool use: the status that its parent was told
        self.models: dict[str, str | None] = {}  # by the name that was asked for
        self.totals: list[Json] = []
        self.tool_names: dict[object, str | None] = {}  # these two let a reader go on between two requests
        self.additions: list[Json] = []
        self.stretches = Stretches()
        self.skill_texts: dict[tuple[str, str], str] = {}  # by prompt and folder. These are never cached

    @classmethod
    def load(cls, path: str | None, cache_path: str | None) -> Conversation:
        conversation = cls(path)
        saved = cache.load(cache_path) if cache_path else {}
        fits = saved.keys() == conversation._saved().keys() and saved["path"] == path
        if path and fits and saved["position"] <= files.stat(path).size:
            vars(conversation.stretches).update(saved.pop("stretches"))
            vars(conversation).update(saved)
        return conversation

    def _saved(self) -> Json:
        tables = {name: value for name, value in vars(self).items() if name != "skill_texts"}
        return {**tables, "stretches": self.stretches.pause()}

    def read(self, context: Context, cache_path: str | None) -> None:
        """What was read by the deadline is kept, so that a later hook can go on from there."""
        start = self.position
        reader = Reader(Rows(self.path, context, start), context.parse)
        reader.tool_names, reader.additions = self.tool_names, [Addition(**each) for each in self.additions]
        try:
            for step in reader:
                self.position = reader.rows.position
                self._take(step)
        finally:
            self.position, self.additions = reader.rows.position, list(map(vars, reader.additions))
            self.stretches.pause()
            if cache_path and self.position - start >= WORTH_SAVING_BYTES:
                cache.save(cache_path, self._saved())

    def launch_of(self, agent: Agent) -> Json:
        """A teammate of some releases is known to its lead by name alone, and a subagent of 1.0 by its task."""
        launch = self.launches.get(agent.workflow_id or agent.id)
        if launch or agent.tool_use_id:
            return launch or {}
        name, started = agent.teammate_name, agent.totals.time.started or 0
        like_it = self.unnamed.get(f"teammate {name}" if name else _digest(agent.task), [])
        return min(like_it, key=lambda launch: abs(launch["when"] - started), default={})

    def has_completed(self, agent: Agent) -> bool:
        return "completed" in (
            self.outcomes.get(agent.id),
            self.outcomes.get(self.launch_of(agent).get("tool_use", "")),
        )

    def _take(self, step: Step) -> None:
        if isinstance(step, Notification):
            self.outcomes[step.task] = step.status
        elif isinstance(step, (Denial, Halt)):
            self.stretches.take_refusal(step, self.position)
        elif (isinstance(step, Message) and step.is_unparsed_result and not _may_name_a_task(step.raw)) or step.row.get(
            "isSidechain"
        ):
            return
        elif isinstance(step, Request):
            self._take_request(step)
        elif isinstance(step, Message):
            self._take_message(step)
        elif isinstance(step, Failure):
            self.stretches.end_latest("failed")
        elif isinstance(step, Note):
            self._take_note(step.row)

    def _take_request(self, request: Request) -> None:
        self.skill, self.latest = request.skill, request.row.get("timestamp") or self.latest
        if request.usage and (asked_for := values.text(request.row.get("requestedModel"))):
            self.models[asked_for.partition("[")[0]] = request.usage[0]["model"]
        is_copy = "forkedFrom" in request.row or self.fork_prompt is not None
        self.stretches.take_request(request, self.prompt, is_copy, self.position)
        for use in request.tool_uses:
            if use.get("name") in messages.AGENT_TOOLS:
                self._take_dispatch(str(use.get("id")), values.mapping(use.get("input")), request.row)

    def _take_dispatch(self, tool_use: str, tool_input: Json, row: Json) -> None:
        asked = {**tool_input, "cwd": row.get("cwd"), "skill": self.skill}
        kept = ("description", "subagent_type", "model", "cwd", "skill")
        self.dispatches[tool_use] = {name: values.text(asked[name]) for name in kept if asked.get(name)}
        when = clock.seconds(row.get("timestamp")) or 0
        launch = {"tool_use": tool_use, "prompt": self.prompt, "skill": self.skill, "when": when}
        if name := values.text(asked.get("name")):
            self.unnamed.setdefault(f"teammate {name}", []).append(launch)
        if self.prompt is None and isinstance(asked.get("prompt"), str):  # later releases have prompt ids
            self.unnamed.setdefault(_digest(asked["prompt"]), []).append(launch)

    def _take_message(self, message: Message) -> None:
        row = message.row
        self.latest = row.get("timestamp") or self.latest
        self.stretches.take_message(message)
        prompt = self._prompt_of(row)
        if prompt and (prompt not in self.began or "turnPromptId" in row) and prompt != self.prompt:
            if self.prompt and self.skill:
                self.last_skills[self.prompt] = self.skill
            self.began[prompt], self.prompt, self.skill = clock.seconds(row.get("timestamp")), prompt, None
        if folder := messages.loaded_skill(message.words):
            self.skill_folders.setdefault(prompt or "", []).append(folder)
            self.skill_texts[prompt or "", folder] = message.words
        if prompt and values.mapping(row.get("origin")).get("kind") == "task-notification":
            self.notifications.setdefault(prompt, messages.tagged(message.words, "task-id"))
        result = values.mapping(row.get("toolUseResult"))
        for block in message.results[:1]:
            launch = {"tool_use": values.text(block.get("tool_use_id")), "prompt": prompt, "skill": self.skill}
            has_own_file = result.get("status") in ("completed", "async_launched")  # a teammate's has another id
            for task in filter(None, (values.text(result.get(key)) for key in TASK_KEYS)):
                self.launches.setdefault(task, {**launch, "is_agent": has_own_file and task == result.get("agentId")})
                self.outcomes.setdefault(task, str(result.get("status")))
            if "totalDurationMs" in result and "agentId" not in result:
                self.outcomes[str(block.get("tool_use_id"))] = "completed"

    def _prompt_of(self, row: Json) -> str | None:
        """A fork rewrites `promptId` in the rows that it copies, but not `turnPromptId`."""
        prompt, original = values.text(row.get("promptId")), values.text(row.get("turnPromptId"))
        if original and not self.stretches.all[self.stretches.copied :]:
            self.fork_prompt = prompt if prompt != original else None
            return original
        return self.prompt if prompt == self.fork_prompt is not None else prompt

    def _take_note(self, row: Json) -> None:
        self.stretches.take_note(row)
        if row.get("type") != "cost-state" or not (start := values.number(row.get("startTime"))):
            return
        total = {
            "start": start,
            "session": values.text(row.get("sessionId")),
            "stretch": self.stretches.all[-1]["id"] if self.stretches.all else None,
            "closed": values.text(self.latest),
            "usage": messages.usage_in_total(row.get("modelUsage")),
            "position": self.position,
        }
        repeats = self.totals and all(self.totals[-1][name] == total[name] for name in ("start", "stretch"))
        self.totals[len(self.totals) - bool(repeats) :] = [total]

    def latest_totals(self) -> list[Json]:
        """One for each time that the total started from zero."""
        return list({total["start"]: total for total in self.totals}.values())


def _may_name_a_task(raw: bytes) -> bool:
    start = raw.find(b'"toolUseResult"')
    if start < 0:
        return False
    return raw.find(b'Id"', start, raw.rfind(b'"sessionId"', start)) >= 0 or raw.find(b'"totalDurationMs"', start) >= 0


def _digest(task: str) -> str:
    """A task's words are never stored."""
    return f"{zlib.crc32(task.encode('utf-8', 'replace')):08x}"
