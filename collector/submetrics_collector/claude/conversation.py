"""What the main transcript says: its turns and Claude Code's totals. It hands each step to the part that it is for."""

from __future__ import annotations

from .. import cache, clock, values
from . import messages
from .inference import Inference
from .launches import Launches, may_name_a_task
from .reader import Reader
from .rows import Rows
from .steps import Damage, Denial, Failure, Halt, Message, Naming, Note, Notification, Progress, Request
from .stretches import Stretches
from .title import Title

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..context import Context
    from ..values import Json
    from .steps import Step

PLAIN_PARTS = ("inference", "launches", "title")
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
        self.notifications: dict[str, str] = {}  # by prompt: the task that ended
        self.began: dict[str, float | None] = {}  # by prompt
        self.skill_folders: dict[str, list[str]] = {}  # by prompt: what it loaded
        self.last_skills: dict[str, str] = {}  # by prompt: what was active at its end
        self.models: dict[str, str | None] = {}  # by the name that was asked for
        self.totals: list[Json] = []
        self.vanished: dict[str, tuple[float, float]] = {}  # logged stretches that have lost their start, and when
        self.remnants: dict[str, tuple[str | None, float]] = {}  # the prompt and time of the last request left of each
        self.inference = Inference()
        self.launches = Launches()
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
            for name in PLAIN_PARTS:
                vars(getattr(self, name)).update(saved.pop(name))
            vars(self).update(saved)

    def _saved(self) -> Json:
        tables = {name: value for name, value in vars(self).items() if name != "skill_texts" and name[0] != "_"}
        parts = {name: vars(getattr(self, name)) for name in PLAIN_PARTS}
        return {**tables, **parts, "stretches": self.stretches.saved(), "reader": self._reader.saved()}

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

    @property
    def _run(self) -> Json:
        return {"prompt": self.prompt, "skill": self.skill}

    @property
    def _latest_stretch(self) -> str | None:
        return self.stretches.all[-1]["id"] if self.stretches.all else None

    def give_up_on_last_row(self) -> None:
        """Once Claude Code has gone, a row that is half written will stay so."""
        if damage := self._reader.torn_end:
            self.stretches.take_damage(damage, self._place_of(self.last_place), self._reader.rows.size)
            self.stretches.saved()

    def _take(self, step: Step) -> None:
        if isinstance(step, Notification):
            self.launches.outcomes[step.task] = step.status
        elif isinstance(step, (Denial, Halt)):
            self.stretches.take_refusal(step, self.position)
        elif isinstance(step, Damage):
            self.stretches.take_damage(step, self._place_of(self.last_place), self.position)
        elif isinstance(step, Progress):
            self.launches.take_progress(step, self._run, self._reader.parse)
        elif isinstance(step, Naming):
            self._take_naming(step.row)
        elif self._is_of_no_use(step):
            return
        elif step.row.get("isSidechain"):
            self.launches.has_inline_agents = True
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
        return not self.inference.called and not may_name_a_task(step.raw)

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
            if use.get("name") not in messages.AGENT_TOOLS:
                continue
            if not (request.is_repeat and use.get("id") in self.launches.dispatches):
                stretch = self._latest_stretch
                self.launches.take_dispatch(use, request.row, self._run, stretch, has_prompt_ids=self.has_prompt_ids)

    def _is_remnant(self, request: Request) -> bool:
        """Whether it lies in a vanished stretch's time, unless that time comes round again under a later prompt."""
        when, began = clock.seconds(request.row.get("timestamp")) or 0, self.began.get(self.prompt or "") or 0
        for name, (start, end) in self.vanished.items():
            prompt, reached = self.remnants.get(name, (self.prompt, 0))
            if when and start <= when <= end and (prompt == self.prompt or began >= reached):
                self.remnants[name] = self.prompt, when
                return True
        return False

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
            turn_began = self.began.get(self.prompt or "") or 0
            self.launches.take_result(message, block, {**self._run, "prompt": prompt}, turn_began)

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
            "stretch": self._latest_stretch,
            "stretches": len(self.stretches.all),  # so many came before it
            "closed": self.latest,
            "usage": messages.usage_in_total(row.get("modelUsage")),
            "position": self.position,
        }
        repeats = self.totals and all(self.totals[-1][name] == total[name] for name in ("start", "stretch"))
        self.totals[len(self.totals) - bool(repeats) :] = [total]

    def latest_totals(self) -> list[Json]:
        """One for each time that the total started from zero."""
        return list({total["start"]: total for total in self.totals}.values())
