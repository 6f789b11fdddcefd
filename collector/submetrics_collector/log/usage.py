"""The entries of `usage`: token counts, summed separately for everything that changes a price."""

from __future__ import annotations

from operator import add, itemgetter, sub

from .. import values
from .fields import KEY, SUM, TEXT, TOKEN_KINDS, USAGE_FIELDS, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..values import Json

PROMPT_STEP = 100_000  # of `prompt_over`
KEYS, COUNTS = names(USAGE_FIELDS, KEY), names(USAGE_FIELDS, SUM)
_key_of, _counts_of, _tokens_of = itemgetter(*KEYS), itemgetter(*COUNTS), itemgetter(*TOKEN_KINDS)


class UsageSum:
    def __init__(self, entries: Iterable[Json] = ()) -> None:
        self._sums: dict[tuple[object, ...], list[int]] = {}
        self.add(entries)

    def add(self, entries: Iterable[Json], sign: int = 1) -> None:
        for entry in entries:
            key = _key_of(entry)
            sums = self._sums.get(key) or [0] * len(COUNTS)
            self._sums[key] = list(map(add if sign > 0 else sub, sums, _counts_of(entry)))

    def settle(self) -> None:
        """Take what is below zero under one key off the others: those tokens are logged, if under another price."""
        for column in range(len(COUNTS)):
            debt = -sum(min(0, sums[column]) for sums in self._sums.values())
            for sums in self._sums.values():
                paid = min(debt, max(0, sums[column]))
                sums[column], debt = max(0, sums[column]) - paid, debt - paid

    def entries(self) -> list[Json]:
        """What is above zero."""
        return [
            dict(zip((*KEYS, *COUNTS), (*key, *(min(max(0, count), values.MAX_COUNT - 1) for count in sums))))
            for key, sums in self._sums.items()
            if max(sums) > 0
        ]


def entries_in(usage: object) -> list[Json]:
    """The `usage` of a line, with every field present and of its type."""
    return [
        {
            field.name: (values.text if field.holds == TEXT else values.number)(entry.get(field.name)) or field.default
            for field in USAGE_FIELDS
        }
        for entry in values.mappings(usage)
    ]


def tokens(entry: Json) -> int:
    return sum(_tokens_of(entry))
