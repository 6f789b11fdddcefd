"""What the main transcript says about how subagents came to be started."""

from __future__ import annotations

from .. import cache, clock, files, values
from . import messages
from .rows import Rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

TASK_KEYS = ("agentId", "taskId", "runId", "backgroundTaskId")
WORTH_SAVING_BYTES = 128 * 1024
SKILL_OPENING = b'"' + messages.SKILL_OPENING.encode()
TABLES = ("dispatches", "launches", "notifications", "began", "skill_folders", "last_skills", "outcomes")


class Conversation:
    """Read once: a main transcript can be huge, so the findings are cached between hooks."""

    def __init__(self, path: str | None, cache_path: str | None) -> None:
        saved = cache.load(cache_path) if cache_path else {}
        if not path or saved.get("path") != path or saved["position"] > files.stat(path)[0]:
            saved = {}
        self._cache_path = cache_path
        self._rows = Rows(path, saved.get("position", 0))
        self._skill: str | None = saved.get("skill")
        self._response = b""
        self._prompt = b"\0"
        self.dispatches: dict[str, Json] = saved.get("dispatches", {})  # by tool use: what was asked, and where
        self.launches: dict[str, Json] = saved.get("launches", {})  # by task: its tool use, prompt and skill
        self.notifications: dict[str, str] = saved.get("notifications", {})  # by prompt: the task that ended
        self.began: dict[str, float | None] = saved.get("began", {})  # by prompt
        self.skill_folders: dict[str, list[str]] = saved.get("skill_folders", {})  # by prompt: what it loaded
        self.last_skills: dict[str, str] = saved.get("last_skills", {})  # by prompt: what was active at its end
        self.outcomes: dict[str, str] = saved.get("outcomes", {})  # by task: the status that its parent was told

    def read(self) -> None:
        start = self._rows.position
        try:
            for raw in self._rows:
                self._take(raw)
        except OSError:
            return  # the tokens are in the subagent's own transcript, and must still be logged
        if self._cache_path and self._rows.position - start >= WORTH_SAVING_BYTES:
            place = {"path": self._rows.path, "position": self._rows.position, "skill": self._active_skill()}
            cache.save(self._cache_path, {**place, **{name: getattr(self, name) for name in TABLES}})

    def has_completed(self, agent_id: str) -> bool:
        return self.outcomes.get(agent_id) == "completed"

    def _take(self, raw: bytes) -> None:
        if b"<task-notification>" in raw:  # it may be a prompt, an attachment or a queue's entry
            words = raw.decode("utf-8", "replace")
            self.outcomes[_tagged(words, "task-id")] = _tagged(words, "status")
        is_new_prompt = self._prompt not in raw and b'"promptId"' in raw
        if is_new_prompt or _may_name_a_task(raw) or b'"task-notification"' in raw or SKILL_OPENING in raw:
            self._take_prompt(values.parse(raw))
        elif b'"assistant"' in raw:
            self._response = raw
            if b'"Agent"' in raw or b'"Task"' in raw:
                self._take_dispatches(values.parse(raw))

    def _active_skill(self) -> str | None:
        row, self._response = values.parse(self._response), b""
        if row.get("type") == "assistant":
            self._skill = values.text(row.get("attributionSkill"))
        return self._skill

    def _take_dispatches(self, row: Json) -> None:
        for use in messages.blocks(row, "tool_use"):
            if use.get("name") in ("Agent", "Task"):
                asked = {**values.mapping(use.get("input")), "cwd": row.get("cwd"), "skill": self._active_skill()}
                kept = ("description", "subagent_type", "model", "cwd", "skill")
                self.dispatches[str(use.get("id"))] = {
                    name: values.text(asked[name]) for name in kept if asked.get(name)
                }

    def _take_prompt(self, row: Json) -> None:
        if row.get("type") != "user":
            return
        prompt = values.text(row.get("promptId"))
        words = messages.text_of(values.mapping(row.get("message")).get("content"))
        if prompt:
            self._prompt = values.encode(prompt)
        if prompt and prompt not in self.began:
            if self.began and (skill := self._active_skill()):
                self.last_skills[next(reversed(self.began))] = skill
            self.began[prompt], self._skill = clock.seconds(row.get("timestamp")), None
        if folder := messages.loaded_skill(words):
            self.skill_folders.setdefault(prompt or "", []).append(folder)
        if prompt and values.mapping(row.get("origin")).get("kind") == "task-notification":
            self.notifications.setdefault(prompt, _tagged(words, "task-id"))
        result = values.mapping(row.get("toolUseResult"))
        for block in messages.blocks(row, "tool_result")[:1]:
            launch = {
                "tool_use": values.text(block.get("tool_use_id")),
                "prompt": prompt,
                "skill": self._active_skill(),
            }
            for task in filter(None, (values.text(result.get(key)) for key in TASK_KEYS)):
                self.launches.setdefault(task, launch)
                self.outcomes.setdefault(task, str(result.get("status")))


def _tagged(words: str, tag: str) -> str:
    return words.partition(f"<{tag}>")[2].partition("<")[0][:100]


def _may_name_a_task(raw: bytes) -> bool:
    start = raw.find(b'"toolUseResult"')
    return start >= 0 and raw.find(b'Id"', start, raw.rfind(b'"sessionId"', start)) >= 0
