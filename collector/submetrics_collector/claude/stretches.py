"""The main conversation's work, in stretches: what it did for one prompt under one skill, or under none.

A fork rewrites the prompt ids of the rows that it copies. So where a stretch begins depends on the kinds of message
alone, and its id on its first response. A copy of a stretch then has the id of the original.
"""

from __future__ import annotations

import zlib

from .. import clock, values
from . import messages
from .prompt_shares import Causes
from .totals import RequestSum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .steps import Denial, Halt, Message, Request

CHARACTERS_A_TOKEN = 4
TRUNKS = ("main", "master", "trunk", "develop")


class Stretches:
    """Like the conversation that holds it, it is plain JSON between two reads."""

    def __init__(self) -> None:
        self.all: list[Json] = []
        self.copied = 0  # so many of the first may be copies of another session's
        self.has_sure_copies = False  # else it may be an old release, which gives several prompts one id
        self.first_prompt: str | None = None
        self.marks_turns = False  # its prompts have `turnPromptId`, which a fork does not rewrite
        self.next_began: float | None = None  # a message has ended the latest stretch
        self.skill_tokens = 0  # of the skills that were loaded since the latest request
        self.compacted = ""  # the time of the latest compaction
        self.pr: Json = {}
        self.has_new_prompt = False  # of the person's, since the latest request
        self.causes: Json = vars(Causes())
        self._causes: Causes | None = None
        self._sum: RequestSum | None = None  # of the latest
        self._earlier: set[str] = set()

    @property
    def age(self) -> tuple[float, str]:
        """Of two sessions that hold the same stretch, the lower made it or copied it first."""
        own = self.all[self.copied :]
        return (own[0]["started"] or 0) if own else float("inf"), (self.all and self.all[-1]["latest"]) or ""

    def pause(self) -> Json:
        if self._sum:
            self.all[-1]["sum"] = self._sum.saved()
        if self._causes and self.all:
            self.causes, self.all[-1]["causes"] = vars(self._causes), self._causes.so_far()
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def take_message(self, message: Message) -> None:
        row, latest = message.row, self.all[-1] if self.all else {}
        if message.results or row.get("isSidechain"):
            return
        if message.ending == "interrupted":
            self.end_latest("interrupted")
            return
        if messages.loaded_skill(message.words):
            self.skill_tokens += len(message.words) // CHARACTERS_A_TOKEN
        if row.get("isMeta") and not latest.get("status"):
            return
        prompt = values.text(row.get("promptId"))
        if latest and prompt != latest["prompt"] and not latest["is_answered"] and not row.get("isCompactSummary"):
            self.end_latest("interrupted")  # Claude Code was killed in mid-turn
        self.next_began = clock.seconds(row.get("timestamp")) or 0.0
        is_notification = values.mapping(row.get("origin")).get("kind") == "task-notification"
        is_within_run = is_notification or row.get("isMeta") or row.get("isCompactSummary")
        self.has_new_prompt |= not is_within_run and bool(latest.get("status") or latest.get("is_answered"))
        if not self.all:
            self.first_prompt = prompt
        elif prompt == self.first_prompt and ("turnPromptId" in row or not self.marks_turns) and not row.get("isMeta"):
            # A new prompt with the id of the first: a fork's own first prompt lends its id to all that it copied.
            self.copied = len(self.all)
            self.has_sure_copies |= bool(prompt and latest["status"] and (row.get("origin") or "turnPromptId" in row))
        self.marks_turns |= "turnPromptId" in row

    def end_latest(self, status: str) -> None:
        if self.all and self.next_began is None and not self.all[-1]["status"]:
            self.all[-1]["status"] = status

    def take_note(self, row: Json) -> None:
        if row.get("subtype") == "compact_boundary":
            self.compacted = str(row.get("timestamp") or "")
        elif row.get("type") == "pr-link" and row.get("prNumber"):
            name = values.text(f"{row.get('prRepository') or ''}#{row['prNumber']}")
            if name not in self.pr.get("seen", ()):  # the row is repeated
                self.pr = {"name": name, "seen": [*self.pr.get("seen", ()), name]}
                if self.all and self.next_began is None:
                    self.all[-1]["pr"] = name

    def take_request(self, request: Request, prompt: str | None, is_copy: bool, position: int) -> None:
        timestamp = request.row.get("timestamp")
        # After a compaction a fork repeats the last rows from before it, out of the middle of their stretch.
        if request.key in self._earlier or (isinstance(timestamp, str) and timestamp < self.compacted):
            return
        if not self._causes:
            self._causes = Causes()
            vars(self._causes).update(self.causes)
        is_revision = self.all and self._latest_sum().adopt(request)
        if not is_revision and (not self.all or self.next_began is not None or request.skill != self.all[-1]["skill"]):
            if self.all:
                self.all[-1]["causes"] = self._causes.cut()
            self._begin(request, prompt)
        counts = self._latest_sum()
        counts.charge(request, self._causes, is_new_prompt=self.has_new_prompt)
        self.has_new_prompt &= bool(is_revision)
        status = "interrupted" if counts.is_halted else request.ending
        self.all[-1].update(latest=values.text(timestamp) or self.all[-1]["latest"], position=position, status=status)
        self.all[-1]["is_answered"] = not request.tool_uses
        if is_copy:
            self.copied, self.has_sure_copies = len(self.all), True

    def take_refusal(self, step: Denial | Halt, position: int) -> None:
        if self.all and self.next_began is None:
            self._latest_sum().note_refusal(step)
            self.all[-1]["position"] = position
            if self._latest_sum().is_halted:
                self.end_latest("interrupted")

    def _latest_sum(self) -> RequestSum:
        self._sum = self._sum or RequestSum.restored(self.all[-1]["sum"])
        return self._sum

    def _begin(self, request: Request, prompt: str | None) -> None:
        row, before = request.row, self.all[-1] if self.all else {}
        if self._sum:
            before["sum"] = {**self._sum.saved(), "requests": {}}  # none of them can be revised any more
            self._earlier.update(self._sum.requests)
        branch = values.text(row.get("gitBranch"))
        if self.pr.get("name") and prompt != before.get("prompt"):
            # A row's branch is stale until the next prompt, whose branch is the pull request's unless it is a trunk.
            own_branch = self.pr.setdefault("branch", before.get("branch") if branch in TRUNKS else branch)
            self.pr["name"] = self.pr["name"] if own_branch == branch else None
        marks = (f"{row.get('uuid')}", f"{request.key} {row.get('timestamp')}")
        started = self.next_began or clock.seconds(before.get("latest") or row.get("timestamp"))
        self.all.append(
            {
                "id": "main-" + "".join(f"{zlib.crc32(mark.encode('utf-8', 'replace')):08x}" for mark in marks),
                "row": values.text(row.get("uuid") or request.id),
                "session": values.text(row.get("sessionId")),
                "cwd": values.text(row.get("cwd")),
                "branch": branch,
                "pr": self.pr.get("name"),
                "prompt": prompt,
                "skill": request.skill,
                "started": started,
                "latest": None,
                "context": max(0, request.prompt_tokens - self.skill_tokens),
            }
        )
        self._sum, self.next_began, self.skill_tokens = RequestSum(), None, 0
