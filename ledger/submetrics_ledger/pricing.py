"""The one sum that turns tokens into dollars. The status line uses it, so it imports nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MILLION = 10**6  # a rate is for so many tokens. A search has a rate of its own, and so counts as a million


def price(counts: Iterable[float], rates: Iterable[float | None]) -> tuple[float, float]:
    """The dollars, and the tokens that have no rate."""
    dollars = unpriced = 0.0
    for count, rate in zip(counts, rates, strict=True):
        if rate is None:
            unpriced += count
        else:
            dollars += count * rate
    return dollars / MILLION, unpriced
