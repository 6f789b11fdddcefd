"""What Claude Code printed for a run, as `stream-json`. Its "success" alone proves nothing."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from submetrics_collector import clock, files, values
from submetrics_collector.log.windows import sample_of

MOST_CHARACTERS = 300


class Stream(NamedTuple):
    session: str | None
    commands: list[object] | None  # the skills and commands that it knew
    results: list[dict[str, Any]]  # one for each turn, as a subagent's notification starts another
    limits: list[dict[str, Any]]  # what it was told of a subscription's

    @classmethod
    def read(cls, path: Path) -> "Stream":
        rows = list(map(values.parse, files.read(str(path)).split(b"\n")))
        opening = next((row for row in rows if row.get("subtype") == "init"), {})
        limits = [row for row in rows if row.get("type") == "rate_limit_event"]
        results = [row for row in rows if row.get("type") == "result"]
        return cls(values.text(opening.get("session_id")), opening.get("slash_commands"), results, limits)

    def samples(self) -> Iterator[dict[str, Any]]:
        for row in self.limits:
            given = values.mapping(values.mapping(row.get("rate_limit_info")).get("unifiedWindows"))
            found = {kind: values.mapping(each) for kind, each in given.items()}
            limits = {
                kind: (round(100 * float(each["utilization"]), 1), each.get("resetsAt"))
                for kind, each in found.items()
                if each.get("utilization") is not None
            }
            yield sample_of(clock.seconds(row.get("written_at")) or time.time(), self.session, limits, is_fresh=True)

    @property
    def answer(self) -> str:
        return next((each["result"] for each in reversed(self.results) if isinstance(each.get("result"), str)), "")

    @property
    def billed_usd(self) -> float:
        return max((float(each.get("total_cost_usd") or 0) for each in self.results), default=0)

    def ran_out_of(self, budget_usd: float) -> bool:
        """A subagent that is stopped in the background leaves the result a success."""
        killed = (values.mapping(values.mapping(each.get("subagent_stats")).get("killed")) for each in self.results)
        is_stopped = self.billed_usd >= budget_usd and any(each.get("system") for each in killed)
        return is_stopped or any(each.get("subtype") == "error_max_budget_usd" for each in self.results)

    @property
    def ran_out_of_turns(self) -> bool:
        return any(each.get("subtype") == "error_max_turns" for each in self.results[-1:])

    @property
    def error(self) -> str | None:
        """One that is no fault of the skill's, with its remedy."""
        for result in filter(_is_error, self.results):
            words = shortened(str(result.get("result") or result.get("errors") or result.get("subtype")))
            if result.get("api_error_status") == 429 or "(429)" in words:
                return f"It met a rate limit: {words} Try again when that has passed."
            return f"Claude Code reported an error: {words} See whether `claude -p hello` works here, and try again."
        return None

    @property
    def denied_tools(self) -> list[str]:
        denials = (denial for each in self.results for denial in values.mappings(each.get("permission_denials")))
        return sorted({str(each.get("tool_name")) for each in denials})


def _is_error(result: dict[str, Any]) -> bool:
    """A forked skill's error comes as an ordinary answer."""
    is_marked = bool(result.get("is_error")) and result.get("subtype") != "error_max_turns"
    return is_marked or str(result.get("result")).startswith("API Error: ")


def shortened(words: str) -> str:
    """As one sentence."""
    return " ".join(words.split())[:MOST_CHARACTERS].rstrip(".") + "."
