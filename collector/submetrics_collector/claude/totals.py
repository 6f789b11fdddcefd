"""What the steps of a transcript add up to."""

from __future__ import annotations

from .. import clock, values
from ..log.usage import UsageSum, tokens
from . import messages
from .prompt_shares import Causes
from .steps import Denial, Failure, Halt, Message, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .steps import Step


PLAIN = ("hides_requests", "unread", "model", "context_tokens", "denied_calls", "over_budget", "is_halted")


class RequestSum:
    def __init__(self) -> None:
        self.usage = UsageSum()
        self.requests: dict[str, list[Json]] = {}  # the usage of each, by its key
        self.placeholders: set[str] = set()  # the requests whose counts are too low
        self.hides_requests = False
        self.unread = False  # a response holds no usage that we recognise
        self.model: str | None = None
        self.context_tokens = 0
        self.denied_calls = 0
        self.over_budget = False  # our budget has denied a call or stopped the work
        self.is_halted = False  # by any hook, since the latest request

    def note_refusal(self, step: Denial | Halt) -> None:
        self.denied_calls += isinstance(step, Denial)
        self.is_halted |= isinstance(step, Halt)
        self.over_budget |= isinstance(step, Denial) or step.is_ours

    def charge(self, request: Request, causes: Causes, *, is_new_prompt: bool = False) -> None:
        """Count a row of a request, here and in the causes."""
        if request.key not in self.requests:
            self.is_halted = False
            causes.begin(request, is_new_prompt=is_new_prompt)
        self.count(request)
        if request.key == next(reversed(self.requests), None):
            causes.revise(self.requests[request.key], request)

    def count(self, request: Request) -> None:
        self.hides_requests = self.hides_requests or (bool(request.tool_uses) and request.hides_requests)
        self.unread = self.unread or not request.usage
        earlier = self.requests.get(request.key)
        if not request.usage or (request.usage is earlier and request.key not in self.placeholders):
            return
        is_blank = request.is_blank
        is_low = request.is_placeholder or is_blank
        if is_low and earlier and request.key not in self.placeholders:
            return
        (self.placeholders.add if is_low else self.placeholders.discard)(request.key)
        if request.usage is earlier or (is_blank and earlier and tokens(earlier[0]) > tokens(request.usage[0])):
            return
        if earlier:
            self.usage.add(earlier, -1)
        self.usage.add(request.usage)
        self.requests[request.key] = request.usage
        if not request.is_repeat:
            self.model, self.context_tokens = request.usage[0]["model"], tokens(request.usage[0])

    def count_repeat(self, request: Request) -> None:
        """It can only revise a request that we have."""
        if request.key in self.requests:
            self.count(request)

    def saved(self) -> Json:
        """As JSON. Of the requests, only the latest can still be revised."""
        plain = {name: getattr(self, name) for name in PLAIN}
        latest = dict([next(reversed(self.requests.items()))] if self.requests else [])
        return {**plain, "usage": self.usage.entries(), "requests": latest, "placeholders": list(self.placeholders)}

    @classmethod
    def restored(cls, saved: Json) -> RequestSum:
        counts = cls()
        vars(counts).update(saved, usage=UsageSum(saved["usage"]), placeholders=set(saved["placeholders"]))
        return counts


class Totals(RequestSum):
    """Those of one subagent."""

    def __init__(self) -> None:
        super().__init__()
        self.first: Request | Message | Failure | None = None
        self.cwd: str | None = None
        self.prompt_id: str | None = None
        self.skill: str | None = None
        self.skill_texts: dict[str, str] = {}  # by the skill's folder
        self.pauses: list[Json] = []  # the totals at each message to it. Where a part ends, with the causes too
        self.branch: str | None = None  # only while it is in a worktree that it entered itself
        self._has_entered_worktree = False
        self.causes = Causes()
        self.time = WorkingTime()
        self.last: Request | Message | Failure | None = None
        self._result: Message | None = None

    def add(self, step: Step) -> None:
        if isinstance(step, Message):
            if not step.is_unparsed_result:
                self.settle()
            self._result = step
            if not step.is_unparsed_result or not self.last:
                self.settle()
        elif isinstance(step, Request) and step.is_repeat:
            self.count_repeat(step)
        elif isinstance(step, (Request, Failure)):
            self._result = None
            self._note(step, is_revision=isinstance(step, Request) and step.key in self.requests)
            if isinstance(step, Request):
                self.charge(step, self.causes)
                self._has_entered_worktree |= any(use.get("name") == "EnterWorktree" for use in step.tool_uses)
        elif isinstance(step, (Denial, Halt)):
            self.note_refusal(step)

    @property
    def ending(self) -> str | None:
        """The status, when the last message is one that ends a call."""
        return "interrupted" if self.is_halted else self.last.ending if self.last else None

    def settle(self) -> None:
        """Take in the latest message. A tool's result matters only if no response follows, so it waits for this."""
        message, self._result = self._result, None
        if message and message.row.get("type") == "user":
            if folder := messages.loaded_skill(message.words):
                self.skill_texts[folder] = message.words
            self.prompt_id = self.prompt_id or values.text(message.row.get("promptId"))
            is_resume = self._is_resumed_by(message)
            self.is_halted &= not is_resume
            self._note(message, after_idling=is_resume)

    def _is_resumed_by(self, message: Message) -> bool:
        if message.results or message.ending == "interrupted" or message.row.get("isCompactSummary"):
            return False
        awaits_tool = isinstance(self.last, Request) and self.last.tool_uses
        return bool(self.ending or message.row.get("origin") or not (message.row.get("isMeta") or awaits_tool))

    def _note(
        self, step: Request | Message | Failure, *, after_idling: bool = False, is_revision: bool = False
    ) -> None:
        timestamp = step.row.get("timestamp")
        is_new_day = clock.are_on_other_days(self.time.latest, timestamp)
        branch = self._branch_of(step) if self._has_entered_worktree and not is_revision else self.branch
        ends_part = is_new_day or branch != self.branch
        if is_new_day and is_revision:  # a request counts on the day of its first row
            timestamp = None
        elif self.requests and (ends_part or (isinstance(step, Message) and not step.results)):
            times = {"ended": self.time.last_active, "duration_ms": self.time.duration_ms, "resumed": timestamp}
            causes = self.causes.so_far() if ends_part else None
            self.pauses.append({**self.saved(), **times, "causes": causes, "branch": self.branch})
        self.branch = branch
        self.first = self.first or step
        self.cwd = self.cwd or values.text(step.row.get("cwd"))
        if not self.skill and "attributionSkill" in step.row:
            self.skill = values.text(step.row["attributionSkill"])
        self.time.note(timestamp, after_idling=after_idling)
        self.last = step

    def _branch_of(self, step: Request | Message | Failure) -> str | None:
        if not isinstance(step, Request) or not self.first:
            return self.branch
        branch = values.text(step.row.get("gitBranch"))
        return None if branch == self.first.row.get("gitBranch") else branch


class WorkingTime:
    """Only the first and last timestamp of each stretch of work are worth parsing."""

    def __init__(self) -> None:
        self.started: float | None = None
        self._stretch_started = 0.0
        self._earlier_s = 0.0
        self.was_resumed = False
        self.latest: object = None

    def note(self, timestamp: object, *, after_idling: bool) -> None:
        if (after_idling or self.started is None) and (when := clock.seconds(timestamp)) is not None:
            last_active = self.last_active or when
            self._earlier_s += last_active - (self._stretch_started or when)
            self._stretch_started = max(when, last_active)
            self.was_resumed = self.started is not None
            self.started = self.started or when
        self.latest = timestamp or self.latest

    @property
    def last_active(self) -> float | None:
        return None if self.started is None else max(clock.seconds(self.latest) or 0, self._stretch_started)

    @property
    def duration_ms(self) -> int | None:
        last_active = self.last_active
        return None if last_active is None else round((self._earlier_s + last_active - self._stretch_started) * 1000)
