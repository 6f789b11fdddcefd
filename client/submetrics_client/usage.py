"""Token counts, summed separately for everything that changes a price."""

from __future__ import annotations

from operator import add, sub

from . import values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .values import Json

    Tariff = tuple[str | None, str | None, str | None, int]  # the values of TARIFF
    Share = tuple[Tariff, tuple[int, ...]]  # and those of COUNTS

TARIFF = ("model", "speed", "region", "prompt_over")
KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
COUNTS = (*KINDS, "cache_write_1h_tokens", "web_searches", "requests")
BAND = 100_000


class Usage:
    def __init__(self, shares: Iterable[Share] = ()) -> None:
        self._sums: dict[Tariff, list[int]] = {}
        self.add(shares)

    def add(self, shares: Iterable[Share], sign: int = 1) -> None:
        for tariff, counts in shares:
            sums = self._sums.get(tariff) or [0] * len(COUNTS)
            self._sums[tariff] = list(map(add if sign > 0 else sub, sums, counts))

    def shares(self) -> list[Share]:
        """What is above zero."""
        clipped = ((tariff, tuple(max(0, n) for n in sums)) for tariff, sums in self._sums.items())
        return [share for share in clipped if any(share[1])]

    def entries(self) -> list[Json]:
        """The `usage` field of a line."""
        return [{**dict(zip(TARIFF, tariff)), **dict(zip(COUNTS, counts))} for tariff, counts in self.shares()]


def shares_in(entries: object) -> list[Share]:
    """Read the `usage` field of a line."""
    return [
        (
            (
                values.text(entry.get("model")),
                values.text(entry.get("speed")),
                values.text(entry.get("region")),
                values.number(entry.get("prompt_over")) or 0,
            ),
            tuple(values.number(entry.get(name)) or 0 for name in COUNTS),
        )
        for entry in values.mappings(entries)
    ]


def tokens(share: Share) -> int:
    return sum(share[1][: len(KINDS)])
