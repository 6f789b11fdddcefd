"""What something cost, and how sure that is. Only this decides when a cost is null or marked."""

import math
from collections.abc import Iterable
from typing import Protocol, TypedDict

import msgspec

from .words import marked


class CostFields(TypedDict):
    cost_usd: float | None
    unpriced_tokens: int
    inexact_calls: int


class HasCostFields(Protocol):
    @property
    def cost_usd(self) -> float | None: ...
    @property
    def unpriced_tokens(self) -> int: ...
    @property
    def inexact_calls(self) -> int: ...


class Cost(msgspec.Struct, frozen=True, gc=False):
    dollars: float = 0.0
    unpriced_tokens: int = 0  # below zero in a part that prices what an earlier part only reported
    inexact_calls: int = 0  # their count is too low
    uncounted_calls: int = 0  # they have no count at all

    @classmethod
    def sum(cls, costs: Iterable["Cost"]) -> "Cost":
        """The result does not depend on the order."""
        dollars, unpriced, inexact, uncounted = [], 0, 0, 0
        for each in costs:
            dollars.append(each.dollars)
            unpriced += each.unpriced_tokens
            inexact += each.inexact_calls
            uncounted += each.uncounted_calls
        return cls(math.fsum(dollars), unpriced, inexact, uncounted)

    @classmethod
    def of(cls, shown: HasCostFields) -> "Cost":
        """The reverse of `fields`."""
        return cls(shown.cost_usd or 0.0, shown.unpriced_tokens, shown.inexact_calls, int(shown.cost_usd is None))

    def __add__(self, other: "Cost") -> "Cost":
        return Cost.sum((self, other))

    def __sub__(self, other: "Cost") -> "Cost":
        return self + Cost(*(-figure for figure in msgspec.structs.astuple(other)))

    def divided_by(self, count: int) -> "Cost":
        """It keeps its marks."""
        return msgspec.structs.replace(self, dollars=self.dollars / count)

    @property
    def is_whole(self) -> bool:
        """Whether every token that was counted has a price, and every call a count."""
        return self.unpriced_tokens <= 0 and not self.uncounted_calls

    @property
    def usd(self) -> float | None:
        """None where zero would pass for free."""
        return self.dollars if self.dollars or self.is_whole else None

    def fields(self) -> CostFields:
        """As JSON and CSV give it."""
        return {"cost_usd": self.usd, "unpriced_tokens": self.unpriced_tokens, "inexact_calls": self.inexact_calls}

    def __str__(self) -> str:
        return marked(self.usd, is_too_low=bool(self.inexact_calls), has_unpriced=bool(self.unpriced_tokens))
