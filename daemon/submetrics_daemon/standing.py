"""Where a session stands against the budget: the limits that each piece of its work has reached."""

import math
import time
from collections import Counter
from dataclasses import dataclass

from submetrics_collector.log.windows import Window
from submetrics_ledger.config import Budget
from submetrics_ledger.limits import Limit, Spend, counted_by, limits_on

from .live import LiveCall

WINDOW_KEYS = {"five_hour": "five_hour_percent", "seven_day": "week_percent"}


@dataclass
class Standing:
    budget: Budget
    calls: list[LiveCall]
    spends: list[Spend]
    today: Spend | None  # over all sessions
    windows: list[Window]  # the open ones of a subscription
    as_of: float = math.inf

    def call(self, agent_id: str | None) -> LiveCall | None:
        return next((each for each in self.calls if each.agent_id == agent_id), None)

    def spend(self, agent_id: str | None, prompt_id: str | None) -> Spend:
        """A subagent's, or with None the main conversation's for this prompt. Its rows may not be written yet."""
        own = (each for each in reversed(self.spends) if each.agent_id == agent_id)
        unknown = Spend(agent_id=agent_id, prompt_id=prompt_id, last_active=time.time())
        return next((each for each in own if agent_id or prompt_id in (None, each.turn_id)), unknown)

    def limits_on(self, work: Spend) -> list[Limit]:
        in_dollars = limits_on(work, self.budget.fields(), self.spends, self.today)
        return [*in_dollars, *self.of_subscription()] if work.agent_id else in_dollars

    def of_subscription(self) -> list[Limit]:
        """They hold for subagents alone, so that the user keeps the rest. Each one's subject is its reset."""
        return [
            Limit(key, allowed, used[-1], str(window.resets_at))
            for window in self.windows
            if (allowed := getattr(self.budget, key := WINDOW_KEYS[window.kind])) is not None
            if (used := [level.percent for level in window.levels if level.time <= self.as_of])
        ]

    def reached_by(self, work: Spend) -> list[Limit]:
        return [each for each in self.limits_on(work) if each.is_reached]

    def before(self, moment: float) -> "Standing":
        """With only the work that was done by then, which is the least that had been spent."""
        done = [each for each in self.spends if each.last_active <= moment]
        later = [each for each in counted_by(self.budget.fields(), self.spends) if each.last_active > moment]
        today = self.today and Spend(
            dollars=self.today.dollars - sum(each.last_day_dollars for each in later),
            assumed=self.today.assumed - sum(each.assumed for each in later),
        )
        calls = [each for each in self.calls if (each.started or moment) < moment]
        return Standing(self.budget, calls, done, today, self.windows, moment)

    def calls_reached(self, admitted: dict[str, str], asking: str | None = None) -> list[Limit]:
        """Counts the calls that have started, and those admitted that have not yet. A repeated check counts once."""
        if self.budget.session_calls is None:
            return []
        others = [call for call in self.calls if not asking or call.tool_use_id != asking]
        started = {asking, *(call.tool_use_id for call in others)}
        waiting = Counter(starts for use, starts in admitted.items() if use not in started)
        unnamed = Counter("call" if call.hides_tool_use else "indirect" for call in others if not call.tool_use_id)
        limit = Limit("session_calls", self.budget.session_calls, len(others) + (waiting - unnamed).total())
        return [limit] * limit.is_reached
