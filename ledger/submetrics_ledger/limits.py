"""The limits in dollars that hold for a piece of work, and how much of each is spent.

The daemon applies them and the status line shows them. For the latter's sake this imports nothing slow.
"""

from __future__ import annotations

from submetrics_collector.log.fields import BY_ACTIVE_SKILL
from submetrics_collector.log.names import is_called

from .membership import run_among

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeVar

    from submetrics_collector.values import Json

    S = TypeVar("S", bound="Spend")


class Spend:
    """What a subagent, or a stretch of the main conversation, has cost so far."""

    agent_id: str | None = None  # None for the main conversation
    parent_agent_id: str | None = None
    skill: str | None = None
    is_by_tag = True
    began = float("inf")  # work that is yet to begin comes last
    prompt_id: str | None = None  # of its run
    turn_id: str | None = None  # the prompt or notification that a stretch answers
    dollars = 0.0
    assumed = 0.0  # further dollars, for the tokens that have no rate
    last_active = 0.0
    last_day_dollars = 0.0  # the part that it spent on the day when it was last active

    def __init__(self, **facts: object) -> None:
        vars(self).update(facts)


def facts_of(line: Json) -> Json:
    """What a `Spend` takes from a line or a record."""
    return {
        "agent_id": line["agent_id"] if line.get("kind", "subagent") == "subagent" else None,
        "parent_agent_id": line.get("parent_agent_id"),
        "skill": line.get("attributed_skill"),
        "is_by_tag": line.get("attributed_by") not in BY_ACTIVE_SKILL,
        "prompt_id": line.get("prompt_id"),
        "began": (line.get("started_ms") or Spend.began) / 1000,
    }


class Limit:
    def __init__(
        self, key: str, allowed: float, spent: float, subject: str = "", skill: str | None = None, assumed: float = 0
    ) -> None:
        self.key = key
        self.allowed = allowed
        self.spent = spent
        self.assumed = assumed  # the part of `spent` that is for tokens with no rate
        self.subject = subject  # the call or the run, where a session has several
        self.skill = skill  # as the config names it

    @property
    def name(self) -> str:
        """Among a session's limits."""
        return f"{self.key} {self.subject}"

    @property
    def is_reached(self) -> bool:
        return self.spent >= self.allowed

    @property
    def rests_on_assumption(self) -> bool:
        return self.is_reached and self.spent - self.assumed < self.allowed


def counted_by(budget: Json, spends: Sequence[Spend]) -> list[Spend]:
    return [each for each in spends if each.agent_id or budget.get("scope") != "subagents"]


def run_of(skill: str, prompt_id: str | None, spends: Sequence[S]) -> list[S]:
    of_prompt = (each for each in spends if each.prompt_id == prompt_id)
    in_order = sorted(of_prompt, key=lambda each: (each.began, bool(each.agent_id)))
    return run_among(in_order, lambda name: is_called(name, skill))


def limits_on(work: Spend, budget: Json, spends: Sequence[Spend], today: Spend | None) -> list[Limit]:
    """`spends` are all of its session's, and `today` is the day's sum over all sessions, if that is known."""
    limits = []

    def add(
        key: str, allowed: float | None, some: Sequence[Spend], subject: str = "", skill: str | None = None
    ) -> None:
        if allowed is not None:
            assumed = sum(each.assumed for each in some)
            limits.append(Limit(key, allowed, sum(each.dollars for each in some) + assumed, subject, skill, assumed))

    add("session_usd", budget.get("session_usd"), counted_by(budget, spends))
    if today:
        add("day_usd", budget.get("day_usd"), [today])
    if work.agent_id:
        add("call_usd", budget.get("call_usd"), [work], work.agent_id)
    for name, own in budget.get("skills", {}).items():
        if work in (run := run_of(name, work.prompt_id, spends if work in spends else [*spends, work])):
            add("run_usd", own["run_usd"], counted_by(budget, run), f"{name} {work.prompt_id}", name)
    return limits
