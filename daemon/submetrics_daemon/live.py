"""What the open sessions have spent so far. These are the shapes in the reply to `top`."""

from msgspec import Struct
from msgspec.structs import replace

from submetrics_ledger.config import Budget
from submetrics_ledger.cost import Cost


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
    main: Spending | None = None  # the main conversation. It is not in the sums above
    main_usd_per_minute: float | None = None
    title: str | None = None
    stand_in_title: str | None = None  # only where it has none

    @property
    def running(self) -> int:
        return sum(call.status == "running" for call in self.subagents)

    @property
    def is_active(self) -> bool:
        return bool(self.running) or not self.is_left

    def in_scope(self, scope: str) -> "LiveSession":
        """With sums of that scope. Side requests are not known while a session is open."""
        if scope == "subagents" or (scope == "all" and not self.main):
            return replace(self, main=None)
        parts: list[Spending] = [*[self] * (scope == "all"), *filter(None, [self.main])]
        paces = [*[self.usd_per_minute] * (scope == "all"), *[self.main_usd_per_minute] * bool(self.main)]
        return replace(
            self,
            requests=sum(part.requests for part in parts),
            total_tokens=sum(part.total_tokens for part in parts),
            **Cost.sum(map(Cost.of, parts)).fields(),
            usd_per_minute=None if None in paces else sum(filter(None, paces)),
            subagents=self.subagents * (scope == "all"),
        )


class Picture(Struct):
    sessions: list[LiveSession]
    budget: Budget
    ended: list[LiveSession] = []
