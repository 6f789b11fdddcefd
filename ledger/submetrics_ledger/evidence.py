"""All that `why` needs to know of some calls. It is gathered in one pass, as there may be too many to keep."""

import copy
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from .call import Call
from .charges import Cause, Charges, Meter, charges_of, joined
from .lines import NO_CAUSES, Usage
from .prices import Prices
from .summary import grouped


class Traits(NamedTuple):
    """What advice tells calls apart by."""

    kind: str
    subagent_type: str | None
    skill: str | None
    version: str | None
    setup: str | None
    is_experiment: bool
    has_long_cache: bool
    has_what_if: bool


class Turns(NamedTuple):
    """The main conversation's part of one run."""

    first: tuple[str | None, float]  # its model and time
    requests: int


class Group:
    """The calls with the same traits."""

    def __init__(self, prices: Prices) -> None:
        self.meter = Meter(prices)
        self.latest = 0.0
        self.turns: dict[tuple[str | None, str | None], Turns] = {}
        self.wasted: list[tuple[float, str]] = []  # the cost and the name of each call that delivered nothing

    @cached_property
    def charges(self) -> Charges:
        return self.meter.charges()


class Evidence:
    def __init__(self, calls: Iterable[Call], prices: Prices) -> None:
        self.prices = prices
        self.groups: dict[Traits, Group] = {}
        for call in calls:
            for piece in (each for [each] in grouped([call], ["skill"]).values()) if call.moves else (call,):
                self._add(piece)

    def where(self, wanted: Callable[[Traits], object]) -> "Evidence":
        part = copy.copy(self)
        part.groups = {traits: group for traits, group in self.groups.items() if wanted(traits)}
        return part

    def current(self) -> "Evidence":
        """Without experiments, and without the versions of a skill or of its agents that have been replaced."""
        usual = self.where(lambda each: not each.is_experiment)
        in_order = sorted(usual.groups, key=lambda each: usual.groups[each].latest)
        versions = {each.skill: each.version for each in in_order if each.version}
        setups = {(each.skill, each.subagent_type): each.setup for each in in_order if each.setup}
        return usual.where(
            lambda each: (
                each.version == versions.get(each.skill)
                and each.setup in (None, setups.get((each.skill, each.subagent_type)))
            )
        )

    def charges(self) -> Charges:
        return joined(group.charges for group in self.groups.values())

    def spending(self) -> list[tuple[Usage, float]]:
        return [each for group in self.groups.values() for each in group.meter.spending()]

    @property
    def latest(self) -> float:
        return max((group.latest for group in self.groups.values()), default=0)

    def _add(self, call: Call) -> None:
        line = call.line
        traits = Traits(
            line.kind,
            line.subagent_type,
            line.skill,
            line.skill_version,
            line.skill_setup,
            bool(line.experiment),
            any(used.cache_write_1h_tokens for used in line.usage or ()),
            line.what_if != NO_CAUSES,
        )
        group = self.groups.get(traits) or self.groups.setdefault(traits, Group(self.prices))
        group.meter.add(call)
        group.latest = max(group.latest, call.ended)
        if line.kind == "main" and line.skill:
            first, requests = group.turns.get((line.session, line.prompt_id), ((call.model_id, call.ended), 0))
            group.turns[line.session, line.prompt_id] = Turns(first, requests + call.requests)
        elif line.kind == "subagent" and line.status in ("failed", "interrupted") and not self._has_delivered(call):
            group.wasted.append((call.dollars, f"{call.agent_id} ({(call.description or call.status)[:40]})"))

    def _has_delivered(self, call: Call) -> bool:
        """A teammate reports by message, and is often stopped in the middle of a later turn."""
        has_completed = any(part.status not in ("failed", "interrupted") for part in (*call.parts, *call.left_out))
        return has_completed or Cause("tool", "SendMessage") in charges_of([call], self.prices)
