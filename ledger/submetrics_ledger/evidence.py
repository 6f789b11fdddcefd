"""All that `why` needs to know of some calls. It is gathered in one pass, as there may be too many to keep."""

import heapq
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .call import Call
from .charges import Cause, Charges, Meter, charges_of, joined
from .lines import NO_CAUSES
from .prices import Prices

SHORT_CALL_REQUESTS = 6
MOST_NAMED = 3


class Traits(NamedTuple):
    """What advice tells calls apart by."""

    kind: str
    subagent_type: str | None
    inherited_model: str | None
    is_short: bool
    has_long_cache: bool


class Turns(NamedTuple):
    """The main conversation's part of one run."""

    first: tuple[str | None, float]  # its model and time
    requests: int


class Evidence:
    def __init__(self, calls: Iterable[Call], prices: Prices) -> None:
        self.prices = prices
        self.meters: dict[Traits, Meter] = {}
        self.turns: dict[tuple[str | None, str | None], Turns] = {}
        self.wasted: list[tuple[float, str]] = []  # the cost and the name of each call that delivered nothing
        for call in calls:
            self._add(call)
        self._charges = {traits: meter.charges() for traits, meter in self.meters.items()}

    def charges(self, wanted: Callable[[Traits], object] = bool) -> Charges:
        return joined(charges for traits, charges in self._charges.items() if wanted(traits))

    def most_wasted(self) -> list[str]:
        return [name for _, name in heapq.nlargest(MOST_NAMED, self.wasted, key=lambda each: each[0])]

    def _add(self, call: Call) -> None:
        line = call.line
        traits = Traits(
            line.kind,
            line.subagent_type,
            call.model if line.model_inherited and line.subagent_type != "fork" else None,
            line.kind == "subagent" and line.causes != NO_CAUSES and call.requests <= SHORT_CALL_REQUESTS,
            any(used.cache_write_1h_tokens for used in line.usage or ()),
        )
        (self.meters.get(traits) or self.meters.setdefault(traits, Meter(self.prices))).add(call)
        if line.kind == "main":
            first, requests = self.turns.get((line.session, line.prompt_id), ((call.model_id, call.ended), 0))
            self.turns[line.session, line.prompt_id] = Turns(first, requests + call.requests)
        elif line.kind == "subagent" and line.status != "completed" and not self._has_delivered(call):
            self.wasted.append((call.dollars, f"{call.agent_id} ({(call.description or call.status)[:40]})"))

    def _has_delivered(self, call: Call) -> bool:
        """A teammate reports by message, and is often stopped in the middle of a later turn."""
        has_completed = any(part.status not in ("failed", "interrupted") for part in (*call.parts, *call.left_out))
        return has_completed or Cause("tool", "SendMessage") in charges_of([call], self.prices)
