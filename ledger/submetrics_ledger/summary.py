"""Sums over groups of calls."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import msgspec

from submetrics_client.log.fields import TOKEN_KINDS

from .calls import Call
from .cost import Cost
from .pieces import Piece

TOKENS = ("total_tokens", *TOKEN_KINDS)
COST_COUNTS = Cost.__struct_fields__[1:]
COUNTS = (*TOKENS, *COST_COUNTS, "failures", "interrupted")  # all that adds up over calls, but for dollars
_sums_and_cost = attrgetter(*TOKENS, *(f"spent.{name}" for name in COST_COUNTS))


def counts_of(call: Call) -> tuple[int, ...]:
    """In the order of COUNTS."""
    return *_sums_and_cost(call), int(call.status == "failed"), int(call.status == "interrupted")


def local_day(when: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(when))


KEYS: dict[str, Callable[[Call], str | None]] = {
    "skill": attrgetter("skill"),
    "project": attrgetter("project"),
    "session": attrgetter("session"),
    "model": attrgetter("model"),
    "type": attrgetter("subagent_type"),
    "day": lambda call: local_day(call.ended),
    "source": attrgetter("source"),
}
KEYS_OF_PIECES: dict[str, Callable[[Piece], str | None]] = {
    "model": attrgetter("model"),
    "day": lambda piece: local_day(piece.ended),
}


class Sums(msgspec.Struct):
    key: str | None
    calls: int
    total_tokens: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float | None
    unpriced_tokens: int
    inexact_calls: int
    median_cost_usd: float | None
    p95_cost_usd: float | None
    cache_hit_rate: float | None
    failures: int
    interrupted: int
    share: float | None = None


class Tally(NamedTuple):
    """All that adds up from groups to their total, which so needs no second pass over the calls."""

    counts: Mapping[str, int]
    whole_costs: list[float]  # of the calls that are priced in full, the only ones that a percentile can rank
    partial_costs: list[float]


def tally_of(calls: Sequence[Call]) -> Tally:
    counts = map(sum, zip([0] * len(COUNTS), *map(counts_of, calls), strict=True))
    return Tally(
        dict(zip(COUNTS, counts, strict=True)),
        [call.dollars for call in calls if call.spent.is_whole],
        [call.dollars for call in calls if not call.spent.is_whole],
    )


def sums_of(calls: Sequence[Call], key: str | None = None) -> Sums:
    return sums_over([tally_of(calls)], key)


def sums_over(tallies: Iterable[Tally], key: str | None = None) -> Sums:
    counts: Counter[str] = Counter()
    whole: list[float] = []
    partial: list[float] = []
    for tally in tallies:
        counts.update(tally.counts)
        tally.whole_costs.sort()  # sorted runs are quick to join, for a row and again for the total
        whole += tally.whole_costs
        partial += tally.partial_costs
    whole.sort()
    middle, prompt = (
        len(whole) // 2,
        counts["input_tokens"] + counts["cache_read_tokens"] + counts["cache_write_tokens"],
    )
    return Sums(
        key=key,
        calls=len(whole) + len(partial),
        **{name: counts[name] for name in (*TOKENS, "failures", "interrupted")},
        **Cost(math.fsum(chain(whole, partial)), *(counts[name] for name in COST_COUNTS)).fields(),
        median_cost_usd=(whole[middle] + whole[~middle]) / 2 if whole else None,
        p95_cost_usd=whole[math.ceil(0.95 * len(whole)) - 1] if whole else None,
        cache_hit_rate=counts["cache_read_tokens"] / prompt if prompt else None,
    )


def grouped(calls: Iterable[Call], by: str) -> dict[str | None, list[Call]]:
    """By day or by model, a call is in each group that it touches, with what it spent there."""
    groups = defaultdict(list)
    for call in calls:
        if call.pieces and by in KEYS_OF_PIECES:
            pieces = defaultdict(list)
            for piece in call.pieces:
                pieces[KEYS_OF_PIECES[by](piece)].append(piece)
            for key, some in pieces.items():
                groups[key].append(call.narrowed_to(some))
        else:
            groups[KEYS[by](call)].append(call)
    return groups


def summarise(calls: Sequence[Call], by: str) -> tuple[list[Sums], Sums]:
    """The rows, most expensive first or else by day, and their total."""
    return summary_of({}, calls, by)


def summary_of(tallies: Mapping[str | None, Tally], calls: Sequence[Call], by: str) -> tuple[list[Sums], Sums]:
    """Like `summarise`, with the tallies of further calls that each lie in one row."""
    groups = defaultdict(list, {key: [tally] for key, tally in tallies.items()})
    for key, group in grouped(calls, by).items():
        groups[key].append(tally_of(group))
    rows, total = (
        [sums_over(group, key) for key, group in groups.items()],
        sums_over([*tallies.values(), tally_of(calls)]),
    )
    for row in (*rows, total):
        row.share = row.cost_usd / total.cost_usd if row.cost_usd is not None and total.cost_usd else None
    rows.sort(key=lambda row: (row.key is not None, row.key))
    if by != "day":
        rows.sort(key=lambda row: (row.cost_usd or 0, row.total_tokens), reverse=True)
    return rows, total
