"""A piece of advice, and what is known of the user that the log does not say."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

RECENT_S = 86_400  # what the last day of some work no longer did needs no advice


class Finding(NamedTuple):
    finding: str
    saving_usd: float
    basis: Literal["exact", "same tokens", "at most"]
    evidence: str
    edit: str
    share: float = 0  # of the cost


@dataclass(frozen=True)
class Habits:
    settings: Mapping[str, Any] = field(default_factory=dict)  # Claude Code's, with the shell's variables in `env`
    opening_tokens: int | None = None  # what a new conversation starts with
    unused_skills: Mapping[str, float] = field(default_factory=dict)  # each one's share of the listing
    is_listing_full: bool = False  # then other skills' descriptions take the room that one leaves
    servers: Set[str] | None = None  # the MCP servers that are still set up, if that is known
    used_servers: Set[str] = frozenset()  # by any work of the period

    def variable(self, name: str) -> str:
        return str(self.settings.get("env", {}).get(name) or "")
