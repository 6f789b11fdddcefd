"""What the open sessions have spent so far. These are the shapes in the reply to `top`."""

from msgspec import Struct

from submetrics_ledger.config import Budget


class Spending(Struct, frozen=True, kw_only=True):
    requests: int
    total_tokens: int
    cost_usd: float | None  # None when nothing has a price
    unpriced_tokens: int
    inexact_calls: int


class LiveCall(Spending, frozen=True, kw_only=True):
    agent_id: str
    parent_agent_id: str | None
    tool_use_id: str | None
    hides_tool_use: bool  # the Agent tool started it, in a release that does not say by which use
    skill: str | None
    model: str | None
    unpriced_model: str | None
    description: str | None
    status: str  # `running`, or one of a line's
    started: float | None
    duration_ms: int | None


class LiveSession(Spending, frozen=True, kw_only=True):
    session: str
    project: str | None
    usd_per_minute: float | None
    is_left: bool  # by /clear or /resume, though its Claude Code runs on
    subagents: list[LiveCall]

    @property
    def running(self) -> int:
        return sum(call.status == "running" for call in self.subagents)


class Picture(Struct):
    sessions: list[LiveSession]
    budget: Budget
