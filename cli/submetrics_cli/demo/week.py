"""A made-up week: a review skill that is rewritten midway, a few others, and one large release."""

import os
import random
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from submetrics_made_up.session import Json, MadeUpAgent, MadeUpSession, usage
from submetrics_made_up.stage import Stage

OPUS, SONNET, HAIKU = "claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5"
TOOLS = ("Read", "Read", "Read", "Grep", "Bash")
HOUR = 3600
PROJECTS = ("/made-up/shop", "/made-up/blog", "/made-up/shop")
BRANCHES = {"/made-up/shop": "checkout", "/made-up/blog": "main"}
TITLES = (
    *("Add coupons to the checkout", "Speed up the archive page", "Fix rounding of taxes"),
    *("Retry failed payments", "Add an RSS feed", "Send receipts by email"),
)
REVIEWS = {
    "Have Opus read every file.": [("read every file", OPUS, 22), ("check the tests", OPUS, 12)],
    "Have Sonnet read the diff.": [("read the diff", SONNET, 16), ("check the tests", OPUS, 12)],
}


class Week:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.draw = random.Random(7)
        self.now = time.time()
        self.context = 0  # of the current main conversation
        self.billed: defaultdict[str, list[Json]] = defaultdict(list)  # in the current session, by model

    def play(self) -> None:
        for day in range(6):
            morning = self.now - (6 - day) * 24 * HOUR
            text, reviews = list(REVIEWS.items())[day >= 3]
            self._write_skill("review", text, morning - HOUR)
            main = self._open(PROJECTS[day % 3], morning, TITLES[day])
            for _ in range(2):
                self._turn(main, "review", 3)
                for description, model, requests in reviews:
                    self._call(main.session, f"[review] {description}", model, requests, modelNotNamed=model == OPUS)
            self._turn(main, None, 16)
            self._call(main.session, "find the callers", SONNET, 9, agentType="Explore")
            self._turn(main, "commit", 2)
            self._call(main.session, "[commit] stage and commit", HAIKU, 4)
            self._close(main.session, morning)
        self._release(self._open(PROJECTS[0], self.now - HOUR, "Release version 2"))

    def _release(self, main: MadeUpAgent) -> None:
        session, opened = main.session, main.now
        self._turn(main, "release", 4)
        lead = self._call(session, "[release] prepare version 2", OPUS, 34)
        session.now += 30
        self._call(session, "write the notes", SONNET, 10, parentAgentId=lead)
        builder = self._call(session, "build the packages", SONNET, 20, parentAgentId=lead)
        session.now += 45
        self._call(session, "test on Linux", SONNET, 12, parentAgentId=builder)
        self._call(session, "test on macOS", SONNET, 5, fails=True, parentAgentId=builder)
        session.now += 220
        self._turn(main, "commit", 2, pause=0)
        self._call(session, "[commit] tag the release", HAIKU, 4)
        self._close(session, opened)

    def _write_skill(self, name: str, text: str, when: float) -> None:
        path = self.stage.claude_folder / "skills" / name / "SKILL.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        for each in (path, path.parent):
            os.utime(each, (when, when))

    def _id(self) -> str:
        return str(uuid.UUID(int=self.draw.getrandbits(128)))

    def _open(self, project: str, when: float, title: str) -> MadeUpAgent:
        self.context = 12_000
        session = MadeUpSession(self.stage.claude_folder, self._id(), project, now=when, branch=BRANCHES[project])
        session.write_title(title)
        return session.main(OPUS)

    def _close(self, session: MadeUpSession, opened: float) -> None:
        self.billed[OPUS].append(usage(900, 300, 40_000, 2000))  # a title and suggestions, which only the total shows
        session.write_total(opened, self.billed)
        self.billed.clear()
        self.stage.fire(session.event("SessionEnd"))

    def _turn(self, main: MadeUpAgent, skill: str | None, requests: int, pause: float = 900) -> None:
        main.session.now += pause
        main.ask(self._id())
        *steps, last = self._requests(OPUS, requests, is_main=True)
        fields: Json = {"attributionSkill": skill} if skill else {}
        main.work(steps, seconds=8, **fields)
        main.finish(last, **fields)
        main.session.now = main.now
        self.stage.fire(main.session.event("Stop"))

    def _call(
        self, session: MadeUpSession, description: str, model: str, requests: int, *, fails: bool = False, **meta: Any
    ) -> str:
        agent = session.start(f"a{self.draw.getrandbits(64):016x}", description, model, **meta)
        *steps, last = self._requests(model, round(requests * self.draw.uniform(0.85, 1.15)))
        for step in steps:
            agent.work([step], seconds=8, tool={"name": self.draw.choice(TOOLS)})
        if fails:
            agent.work([last])
            agent.fail()  # fires nothing: a sweep finds it
        else:
            self.stage.fire(agent.finish(last))
        return agent.id

    def _requests(self, model: str, count: int, *, is_main: bool = False) -> Iterator[Json]:
        cached = self.context if is_main else 12_000
        for _ in range(count):
            written = self.draw.randrange(1500, 5000)
            self.billed[model].append(
                usage(self.draw.randrange(3, 60), self.draw.randrange(200, 1200), cached, written)
            )
            yield self.billed[model][-1]
            cached += written
        self.context = cached if is_main else self.context
