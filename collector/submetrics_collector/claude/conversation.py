"""What the main transcript says: its own work, how subagents came to be started, and Claude Code's totals."""

from __future__ import annotations

import zlib

from .. import cache, clock, values
from . import messages
from .inference import Inference
from .reader import Reader
from .rows import Rows, member_of
from .steps import Damage, Denial, Failure, Halt, Message, Naming, Note, Notification, Progress, Request
from .stretches import Stretches
from .title import Title

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ..context import Context
    from ..values import Json
    from .agent import Agent
    from .steps import Step

TASK_KEYS = ("agentId", "taskId", "runId", "backgroundTaskId")
# The errors of a call that had begun. Any other may be a denial, or a type that does not exist.
ERRORS_AFTER_START = {"API Error": "failed", "[Request interrupted": "interrupted"}
WORTH_SAVING_BYTES = 128 * 1024


class Conversation:
    """Its attributes are plain data, so that they can be cached between hooks: a main transcript can be huge."""

    def __init__(self, path: str | None, context: Context, project_of: Callable[[str | None], str | None]) -> None:
        self.path = path
        self.latest = ""  # timestamp. The clock can go back, and this does not
        self.prompt: str | None = None  # the current one. Old releases give it no id, so there it has its row's
        self.has_prompt_ids = False
        self.last_place: Json = {}  # as the latest message has it
        self.fork_prompt: str | None = None  # while the rows are a fork's copies, the id that it gave them all
        self.skill: str | None = None  # the active one
        self.dispatches: dict[str, Json] = {}  # by tool use: what was asked, and where
        self.launches: dict[str, Json] = {}  # by task: its tool use, prompt and skill
        self.unnamed: dict[str, list[Json]] = {}  # the same for subagents whose id the conversation never sees
        self.nameless: dict[str, str] = {}  # by tool use: the status of a call that ran, if its result has no id
        self.has_inline_agents = False
        self.notifications: dict[str, str] = {}  # by prompt: the task that ended
        self.began: dict[str, float | None] = {}  # by prompt
        self.skill_folders: dict[str, list[str]] = {}  # by prompt: what it loaded
        self.last_skills: dict[str, str] = {}  # by prompt: what was active at its end
        self.outcomes: dict[str, str] = {}  # by task, or else by tool use: the status that its parent was told
        self.models: dict[str, str | None] = {}  # by the name that was asked for
        self.totals: list[Json] = []
        self.teams: dict[str, float] = {}  # those with a teammate in a pane, each with the time of the first
        self.vanished: dict[str, tuple[float, float]] = {}  # logged stretches that have lost their start, and when
        self.remnants: dict[str, tuple[str | None, float]] = {}  # the prompt and time of the last request left of each
        self.inference = Inference()
        self.stretches = Stretches()
        self.title = Title()
        self.skill_texts: dict[tuple[str, str], str] = {}  # by prompt and folder. These are never cached
        self._reader = Reader(Rows(path, context), context.parse)
        self._project_of = project_of

    def load(self, cache_path: str) -> None:
        saved = cache.load(cache_path)
        if saved.keys() == self._saved().keys() and saved["path"] == self.path:
            self._reader.restore(saved.pop("reader"))
            self.stretches.restore(saved.pop("stretches"))
            vars(self.inference).update(saved.pop("inference"))
            vars(self.title).update(saved.pop("title"))
            vars(self).update(saved)

    def _saved(self) -> Json:
        tables = {name: value for name, value in vars(self).items() if name != "skill_texts" and name[0] != "_"}
        parts = {"stretches": self.stretches.saved(), "inference": vars(self.inference), "reader": self._reader.saved()}
        return {**tables, **parts, "title": vars(self.title)}

    def read(self, cache_path: str | None) -> None:
        """What was read by the deadline is kept, so that a later hook can go on from there."""
        start = self.position
        try:
            for step in self._reader:
                self._take(step)
        finally:
            self.stretches.saved()
            if cache_path and not 0 <= self.position - start < WORTH_SAVING_BYTES:
                cache.save(cache_path, self._saved())

    @property
    def position(self) -> int:
        return self._reader.rows.position

    def give_up_on_last_row(self) -> None:
        """Once Claude Code has gone, a row that is half written will stay so."""
        if damage := self._reader.torn_end:
            self.stretches.take_damage(damage, self._place_of(self.last_place), self._reader.rows.size)
            self.stretches.saved()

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
        elif isinstance(step, Damage):
            self.stretches.take_damage(step, self._place_of(self.last_place), self.position)
        elif isinstance(step, Progress):
            self._take_progress(step)
        elif isinstance(step, Naming):
            self._take_naming(step.row)
        elif self._is_of_no_use(step):
            return
        elif step.row.get("isSidechain"):
            self.has_inline_agents = True
        elif isinstance(step, Request):
            self._take_request(step)
        elif isinstance(step, Message):
            self._take_message(step)
        elif isinstance(step, Failure):
            self.stretches.end_latest("failed")
        elif isinstance(step, Note):
            self._take_note(step.row)

    def _is_of_no_use(self, step: Step) -> bool:
        """Most tool results are, and they stay unparsed."""
        if not isinstance(step, Message) or not step.is_unparsed_result or step.tool in messages.AGENT_TOOLS:
            return False
        return not self.inference.called and not _may_name_a_task(step.raw)

    def _place_of(self, row: Json) -> Json:
        cwd, branch = values.text(row.get("cwd")), values.text(row.get("gitBranch"))
        return {
            "prompt": self.prompt,
            "skill": self.skill,
            "cwd": cwd,
            "project": self._project_of(cwd),
            "branch": branch,
        }

    def _take_request(self, request: Request) -> None:
        if not request.is_repeat:
            self.skill = self.inference.skill_of(request)
        self._note_row(request.row)
        if request.usage and (asked_for := values.text(request.row.get("requestedModel"))):
            self.models[asked_for.partition("[")[0]] = request.usage[0]["model"]
        is_copy = "forkedFrom" in request.row or self.fork_prompt is not None
        if not (self.vanished and self._is_remnant(request)):
            self.stretches.take_request(request, self._place_of(request.row), is_copy, self.position)
        for use in request.tool_uses:
            if use.get("name") in messages.AGENT_TOOLS and not (request.is_repeat and use.get("id") in self.dispatches):
                self._take_dispatch(str(use.get("id")), values.mapping(use.get("input")), request.row)

    def _is_remnant(self, request: Request) -> bool:
        """Whether it lies in a vanished stretch's time, unless that time comes round again under a later prompt."""
        when, began = clock.seconds(request.row.get("timestamp")) or 0, self.began.get(self.prompt or "") or 0
        for name, (start, end) in self.vanished.items():
            prompt, reached = self.remnants.get(name, (self.prompt, 0))
            if when and start <= when <= end and (prompt == self.prompt or began >= reached):
                self.remnants[name] = self.prompt, when
                return True
        return False

    def _take_dispatch(self, tool_use: str, tool_input: Json, row: Json) -> None:
        asked = {**tool_input, "cwd": row.get("cwd"), "branch": row.get("gitBranch"), "skill": self.skill}
        asked["stretch"] = self.stretches.all and self.stretches.all[-1]["id"]
        kept = ("description", "subagent_type", "model", "cwd", "branch", "skill", "stretch")
        self.dispatches[tool_use] = {name: values.text(asked[name]) for name in kept if asked.get(name)}
        when = clock.seconds(row.get("timestamp")) or 0
        launch = {"tool_use": tool_use, "prompt": self.prompt, "skill": self.skill, "when": when}
        if name := values.text(asked.get("name")):
            self.unnamed.setdefault(f"teammate {name}", []).append(launch)
        if not self.has_prompt_ids and isinstance(asked.get("prompt"), str):
            self.unnamed.setdefault(_digest(asked["prompt"]), []).append(launch)

    def _take_message(self, message: Message) -> None:
        row = message.row
        self._note_row(row)
        self.last_place = {name: values.text(row.get(name)) for name in ("cwd", "gitBranch")}
        self.stretches.take_message(message)
        self.inference.take(message)
        prompt = self._prompt_of(message)
        if prompt and (prompt not in self.began or "turnPromptId" in row) and prompt != self.prompt:
            if self.prompt and self.skill:
                self.last_skills[self.prompt] = self.skill
            self.began[prompt], self.prompt, self.skill = clock.seconds(row.get("timestamp")), prompt, None
        if folder := messages.loaded_skill(message.words):
            self.skill_folders.setdefault(prompt or "", []).append(folder)
            self.skill_texts[prompt or "", folder] = message.words
        if prompt and message.is_notification:
            self.notifications.setdefault(prompt, messages.tagged(message.words, "task-id"))
        for block in message.results[:1]:
            self._take_result(message, block, prompt)

    def _take_result(self, message: Message, block: Json, prompt: str | None) -> None:
        tool_use = values.text(block.get("tool_use_id"))
        is_call = tool_use in self.dispatches
        result = message.reported if is_call else values.mapping(message.row.get("toolUseResult"))
        status = str(result.get("status", "completed" if is_call else None))  # early releases give none
        if is_call and block.get("is_error"):
            status = _status_by_error(message)
        has_own_file = status in ("completed", "async_launched", *ERRORS_AFTER_START.values())  # a teammate's differs
        launch = {"tool_use": tool_use, "prompt": prompt, "skill": self.skill}
        for task in filter(None, (values.text(result.get(key)) for key in TASK_KEYS)):
            self.launches.setdefault(task, {**launch, "is_agent": has_own_file and task == result.get("agentId")})
            self.outcomes.setdefault(task, status)
        if tool_use and is_call and has_own_file and "agentId" not in result:
            self.nameless[tool_use] = status
            self.launches.setdefault(tool_use, {**launch, "is_agent": False})
        if "totalDurationMs" in result and "agentId" not in result:
            self.outcomes[str(tool_use)] = "completed"
        if result.get("tmux_pane_id") and (team := values.text(result.get("team_name"))):
            self.teams.setdefault(team, self.began.get(self.prompt or "") or 0)

    def _take_progress(self, progress: Progress) -> None:
        """A subagent that was cut off has no result to name it."""
        if member_of(progress.raw, b"agentId").decode("utf-8", "replace") not in self.launches:
            row = self._reader.parse(progress.raw)
            launch = {"tool_use": values.text(row.get("parentToolUseID")), "prompt": self.prompt, "skill": self.skill}
            if agent_id := values.text(values.mapping(row.get("data")).get("agentId")):
                self.launches.setdefault(agent_id, {**launch, "is_agent": True})

    def _take_naming(self, row: Json) -> None:
        """A new title makes the latest stretch grow, so that a sweep logs it though no turn follows."""
        before = self.title.text
        self.title.take_name(row)
        if self.title.text != before and self.stretches.all:
            self.stretches.all[-1]["position"] = self.position

    def _note_row(self, row: Json) -> None:
        self.title.take_row(row.get("uuid"))
        if isinstance(timestamp := row.get("timestamp"), str):
            self.latest = max(self.latest, timestamp)

    def _prompt_of(self, message: Message) -> str | None:
        """A fork rewrites `promptId` in the rows that it copies, but not `turnPromptId`."""
        prompt, original = values.text(message.row.get("promptId")), values.text(message.row.get("turnPromptId"))
        self.has_prompt_ids |= bool(prompt)
        if not self.has_prompt_ids:
            return values.text(message.row.get("uuid")) if message.is_prompt else self.prompt
        if original and not self.stretches.all[self.stretches.copied :]:
            self.fork_prompt = prompt if prompt != original else None
            return original
        return self.prompt if prompt == self.fork_prompt is not None else prompt

    def _take_note(self, row: Json) -> None:
        self.stretches.take_note(row, self.position)
        if row.get("type") != "cost-state" or not (start := values.number(row.get("startTime"))):
            return
        total = {
            "start": start,
            "session": values.text(row.get("sessionId")),
            "stretch": self.stretches.all[-1]["id"] if self.stretches.all else None,
            "stretches": len(self.stretches.all),  # so many came before it
            "closed": self.latest,
            "usage": messages.usage_in_total(row.get("modelUsage")),
            "position": self.position,
        }
        repeats = self.totals and all(self.totals[-1][name] == total[name] for name in ("start", "stretch"))
        self.totals[len(self.totals) - bool(repeats) :] = [total]

    def subagents(self) -> dict[str, Json]:
        """Those that the `Agent` tool started and named, each with what was asked."""
        launches = ((name, each["tool_use"]) for name, each in self.launches.items() if each["is_agent"])
        return {name: self.dispatches[tool_use] for name, tool_use in launches if tool_use in self.dispatches}

    def asked_of(self, name: str) -> Json:
        return self.dispatches[self.launches[name]["tool_use"]]

    def nameless_calls(self, known: Iterable[str]) -> dict[str, str]:
        """Their statuses, by tool use. None of them if one may be among the `known` subagents, under its real id."""
        if not self.nameless or self.has_inline_agents or any(name not in self.launches for name in known):
            return {}
        named = {each["tool_use"] for each in self.launches.values() if each["is_agent"]}
        return {use: status for use, status in self.nameless.items() if use not in named and status != "async_launched"}

    def latest_totals(self) -> list[Json]:
        """One for each time that the total started from zero."""
        return list({total["start"]: total for total in self.totals}.values())


def _status_by_error(result: Message) -> str:
    said = [str(each).removeprefix("Error: ") for each in (result.result_words, result.row.get("toolUseResult"))]
    return next((each for words in said for start, each in ERRORS_AFTER_START.items() if words.startswith(start)), "")


def _may_name_a_task(raw: bytes) -> bool:
    start = raw.find(b'"toolUseResult"')
    if start < 0:
        return False
    return raw.find(b'Id"', start, raw.rfind(b'"sessionId"', start)) >= 0 or raw.find(b'"totalDurationMs"', start) >= 0


def _digest(task: str) -> str:
    """A task's words are never stored."""
    return f"{zlib.crc32(task.encode('utf-8', 'replace')):08x}"
