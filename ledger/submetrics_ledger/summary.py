"""Sums over groups of calls."""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter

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


def sums_of(calls: Sequence[Call], key: str | None = None) -> Sums:
    total = fresh = output = read = written = unpriced = inexact = failures = interrupted = 0
    whole_costs = []  # of the calls that are priced in full, the only ones that a percentile can rank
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
    whole_costs.sort()
    cost = math.fsum(whole_costs + partial_costs)
    prompt = fresh + read + written
    return Sums(
        key=key,
        calls=len(calls),
        total_tokens=total,
        input_tokens=fresh,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cost_usd=cost if cost or not (unpriced or len(whole_costs) + len(partial_costs) < len(calls)) else None,
        unpriced_tokens=unpriced,
        inexact_calls=inexact,
        median_cost_usd=statistics.median(whole_costs) if whole_costs else None,
        p95_cost_usd=whole_costs[math.ceil(0.95 * len(whole_costs)) - 1] if whole_costs else None,
        cache_hit_rate=read / prompt if prompt else None,
        failures=failures,
        interrupted=interrupted,
    )


def grouped(calls: Sequence[Call], by: str) -> dict[str | None, list[Call]]:
    groups = defaultdict(list)
    for key, call in zip(map(KEYS[by], calls), calls, strict=True):
        groups[key].append(call)
    return groups


def summarise(calls: Sequence[Call], by: str) -> tuple[list[Sums], Sums]:
    """The rows, dearest first or else by day, and their total."""
    rows, total = [sums_of(group, key) for key, group in grouped(calls, by).items()], sums_of(calls)
    for row in (*rows, total):
        row.share = row.cost_usd / total.cost_usd if row.cost_usd is not None and total.cost_usd else None
    rows.sort(key=lambda row: row.key or "")
    if by != "day":
        rows.sort(key=lambda row: (row.cost_usd or 0, row.total_tokens), reverse=True)
    return rows, total
