"""The main conversation's work, in stretches: what it did for one prompt under one skill, or under none.

A fork rewrites the prompt ids of the rows that it copies. So where a stretch begins depends on the kinds of message
alone, and its id on its first response. A copy of a stretch then has the id of the original.

Logs hold those ids, so where a stretch begins must never change. When its day, place or inferred skill changes, a
stretch gets a further part.
"""

from __future__ import annotations

import zlib

from .. import clock, values
from . import messages
from .prompt_shares import Causes
from .pull_requests import PullRequest
from .totals import RequestSum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ..values import Json
    from .steps import Damage, Denial, Halt, Message, Request

CHARACTERS_A_TOKEN = 4
PLACE = ("project", "branch", "pr", "skill")  # all requests of one part agree on these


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
        self.preserved: list[object] | str = []  # the rows from before a compaction: their ids, or else its time
        self.pull_request = PullRequest()
        self.has_new_prompt = False  # of the person's, since the latest request
        self.causes = Causes()
        self._sum: RequestSum | None = None  # of the latest

    @property
    def age(self) -> tuple[float, str]:
        """Of two sessions that hold the same stretch, the lower made it or copied it first."""
        own = self.all[self.copied :]
        return (own[0]["started"] or 0) if own else float("inf"), (self.all and self.all[-1]["latest"]) or ""

    def saved(self) -> Json:
        """It also brings the latest stretch up to date."""
        if self._sum:
            self.all[-1].update(sum=self._sum.saved(), causes=self.causes.so_far())
        plain = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {**plain, "causes": vars(self.causes), "pull_request": vars(self.pull_request)}

    def restore(self, saved: Json) -> None:
        vars(self.causes).update(saved.pop("causes"))
        vars(self.pull_request).update(saved.pop("pull_request"))
        vars(self).update(saved)

    def displaced(self, logged: Collection[str], found: Collection[str]) -> set[str]:
        """The logged stretches whose first row is gone, or else has come back after later work that the log lacks.

        Those that were `found` before are left out.
        """
        present = {*found, *(each["id"] for each in self.all)}
        if gone := {name for name in logged if name.startswith("main-")} - present:
            return gone
        moved, unlogged_until = set(), 0.0
        for each in self.all[self.copied :]:
            if each["id"] not in logged:
                unlogged_until = max(unlogged_until, clock.seconds(each["latest"]) or 0)
            elif (each["started"] or unlogged_until) < unlogged_until:
                moved.add(each["id"])
        return moved - {*found}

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
        is_unanswered = latest and not latest["is_answered"] and not row.get("isCompactSummary")
        if is_unanswered and prompt not in (None, latest["prompt"]):
            self.end_latest("interrupted")  # Claude Code was killed in mid-turn
        self.next_began = clock.seconds(row.get("timestamp")) or 0.0
        is_within_run = message.is_notification or row.get("isMeta") or row.get("isCompactSummary")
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

    def take_note(self, row: Json, position: int) -> None:
        if row.get("subtype") == "compact_boundary" and not self.all:
            # A fork that opens with a compaction repeats some rows from before it, out of the middle of their stretch.
            ids = values.mapping(values.mapping(row.get("compactMetadata")).get("preservedMessages")).get("uuids")
            self.preserved = ids if isinstance(ids, list) else str(row.get("timestamp") or "")
        elif row.get("type") == "pr-link" and row.get("prNumber"):
            latest = self.all[-1] if self.all and self.next_began is None else {}
            is_news = self.pull_request.take_link(row, latest.get("branch"))
            if is_news and latest and not latest.get("opens_pr"):  # a second one gets a part of its own
                latest.update(pr=self.pull_request.name, opens_pr=True, position=position)

    def take_request(self, request: Request, place: Json, is_copy: bool, position: int) -> None:
        """`place` has its `prompt`, `skill`, `cwd`, `project` and `branch`."""
        if self._is_preserved(request.row) or (request.is_repeat and not self.all):
            return
        if request.is_repeat:
            self._latest_sum().count_repeat(request)
            return
        timestamp = values.text(request.row.get("timestamp"))
        is_revision = bool(self.all) and request.key in self._latest_sum().requests
        is_new_turn = not is_revision and bool(self.all) and place["prompt"] != self.all[-1]["prompt"]
        self.pull_request.take_tool_uses(request.tool_uses, is_new_turn=is_new_turn)
        if not is_revision:
            self._make_room_for(request, place)
            self.all[-1]["last_began"] = timestamp if request.usage else None
        counts, latest = self._latest_sum(), self.all[-1]
        counts.charge(request, self.causes, is_new_prompt=self.has_new_prompt)
        self.has_new_prompt &= is_revision
        if timestamp and not (is_revision and clock.are_on_other_days(latest["latest"], timestamp)):
            latest["latest"] = timestamp  # a request counts on the day of its first row
        status = "interrupted" if counts.is_halted else request.ending
        latest.update(position=position, status=status, is_answered=not request.tool_uses)
        latest["may_end_in_estimate"] = request.may_be_estimate and request.key in counts.placeholders
        if is_copy:
            self.copied, self.has_sure_copies = len(self.all), True

    def take_damage(self, damage: Damage, place: Json, position: int) -> None:
        if not self.all or self.next_began is not None:  # it has this id only until a response can be read
            self._begin({**place, "id": f"main-{damage.name}", "pr": self.pull_request.name})
        self._latest_sum().unread = True
        self.all[-1]["position"] = position

    def take_refusal(self, step: Denial | Halt, position: int) -> None:
        if self.all and self.next_began is None:
            self._latest_sum().note_refusal(step)
            self.all[-1]["position"] = position
            if self._latest_sum().is_halted:
                self.end_latest("interrupted")

    def _latest_sum(self) -> RequestSum:
        self._sum = self._sum or RequestSum.restored(self.all[-1]["sum"])
        return self._sum

    def _is_preserved(self, row: Json) -> bool:
        if isinstance(self.preserved, list):
            return row.get("uuid") in self.preserved
        return not self.all and isinstance(row.get("timestamp"), str) and row["timestamp"] < self.preserved

    def _make_room_for(self, request: Request, place: Json) -> None:
        """Begin a stretch or a part for a new request, if it needs one."""
        row, latest = request.row, self.all[-1] if self.all else {}
        is_new_turn = place["prompt"] != latest.get("prompt")
        place["pr"] = self.pull_request.name_on(place["branch"], latest.get("branch"), is_new_turn=is_new_turn)
        context = max(0, request.prompt_tokens - self.skill_tokens)
        is_going_on = latest and self.next_began is None
        if not is_going_on or (latest["row"] and request.skill != latest["named_skill"]):
            self._begin(place, clock.seconds(row.get("timestamp")))
        if not self.all[-1]["row"]:
            marks = (f"{row.get('uuid')}", f"{request.id} {request.counts} {row.get('timestamp')}")
            name = "main-" + "".join(f"{zlib.crc32(mark.encode('utf-8', 'replace')):08x}" for mark in marks)
            first_row, session = values.text(row.get("uuid") or request.id) or name, values.text(row.get("sessionId"))
            self.all[-1].update(
                place, id=name, row=first_row, session=session, named_skill=request.skill, context=context
            )
            self.skill_tokens = 0
        elif any(place[name] != latest[name] for name in PLACE) or clock.are_on_other_days(
            latest["latest"], row.get("timestamp")
        ):
            so_far = {"sum": self._latest_sum().saved(), "causes": self.causes.so_far(), "position": 0, "parts": []}
            latest["parts"].append({**latest, **so_far})
            if place["skill"] != latest["skill"]:
                latest.update(skill_began=clock.seconds(latest["latest"]), context=context)
            latest.update(place, prompt=latest["prompt"], opens_pr=False)

    def _begin(self, place: Json, first_row_at: float | None = None) -> None:
        before = self.all[-1] if self.all else {}
        if before:
            before["sum"] = self._latest_sum().saved()
            before["causes"] = self.causes.cut()
        started = self.next_began or clock.seconds(before.get("latest")) or first_row_at
        unknown = dict.fromkeys(("row", "session", "latest", "last_began", "status", "context", "may_end_in_estimate"))
        times = {"started": started, "skill_began": started}
        self.all.append({**unknown, **place, **times, "is_answered": False, "parts": []})
        self._sum, self.next_began = RequestSum(), None
