"""Sums over groups of calls."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import msgspec

from .calls import Call


def local_day(call: Call) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(call.ended))


KEYS: dict[str, Callable[[Call], str | None]] = {
    "skill": attrgetter("skill"),
    "project": attrgetter("project"),
    "session": attrgetter("session"),
    "model": attrgetter("model"),
    "type": attrgetter("subagent_type"),
    "day": local_day,
    "source": attrgetter("source"),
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

    counts: tuple[int, ...]
    whole_costs: list[float]  # of the calls that are priced in full, the only ones that a percentile can rank
    partial_costs: list[float]


def sums_of(calls: Sequence[Call], key: str | None = None) -> Sums:
    return _sums([_tally(calls)], key)


def grouped(calls: Sequence[Call], by: str) -> dict[str | None, list[Call]]:
    groups = defaultdict(list)
    for key, call in zip(map(KEYS[by], calls), calls, strict=True):
        groups[key].append(call)
    return groups


def summarise(calls: Sequence[Call], by: str) -> tuple[list[Sums], Sums]:
    """The rows, dearest first or else by day, and their total."""
    tallies = {key: _tally(group) for key, group in grouped(calls, by).items()}
    rows, total = [_sums([tally], key) for key, tally in tallies.items()], _sums([_tally([]), *tallies.values()])
    for row in (*rows, total):
        row.share = row.cost_usd / total.cost_usd if row.cost_usd is not None and total.cost_usd else None
    rows.sort(key=lambda row: row.key or "")
    if by != "day":
        rows.sort(key=lambda row: (row.cost_usd or 0, row.total_tokens), reverse=True)
    return rows, total


def _tally(calls: Sequence[Call]) -> Tally:
    total = fresh = output = read = written = unpriced = inexact = failures = interrupted = 0
    whole_costs = []
    partial_costs = []
    for call in calls:
        total += call.total_tokens
        fresh += call.input_tokens
        output += call.output_tokens
        read += call.cache_read_tokens
        written += call.cache_write_tokens
        if call.status != "completed":
            failures += call.status == "failed"
            interrupted += call.status == "interrupted"
        if call.accuracy != "exact":
            inexact += 1
        if call.gap <= 0 and call.accuracy != "unknown":
            whole_costs.append(call.dollars)
        else:
            unpriced += call.unpriced_tokens
            partial_costs += [] if call.cost is None else [call.cost]
    counts = (len(calls), total, fresh, output, read, written, unpriced, inexact, failures, interrupted)
    return Tally(counts, sorted(whole_costs), partial_costs)


def _sums(tallies: list[Tally], key: str | None = None) -> Sums:
    counts = map(sum, zip(*(tally.counts for tally in tallies), strict=True))
    calls, total, fresh, output, read, written, unpriced, inexact, failures, interrupted = counts
    whole_costs = sorted(chain.from_iterable(tally.whole_costs for tally in tallies))
    costs = whole_costs + [cost for tally in tallies for cost in tally.partial_costs]
    cost, middle, prompt = math.fsum(costs), len(whole_costs) // 2, fresh + read + written
    return Sums(
        key=key,
        calls=calls,
        total_tokens=total,
        input_tokens=fresh,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cost_usd=cost if cost or not (unpriced or len(costs) < calls) else None,
        unpriced_tokens=unpriced,
        inexact_calls=inexact,
        median_cost_usd=(whole_costs[middle] + whole_costs[~middle]) / 2 if whole_costs else None,
        p95_cost_usd=whole_costs[math.ceil(0.95 * len(whole_costs)) - 1] if whole_costs else None,
        cache_hit_rate=read / prompt if prompt else None,
        failures=failures,
        interrupted=interrupted,
    )
