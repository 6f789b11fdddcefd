"""Sums over groups of calls."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from submetrics_collector.log.fields import TOKEN_KINDS

from .call import Call
from .cost import Cost
from .pieces import BY_PART, Piece
from .scopes import Scope

TOKENS = ("total_tokens", *TOKEN_KINDS)
COST_COUNTS = Cost.__struct_fields__[1:]
AMOUNTS = (*TOKENS, "unpriced_tokens", "denied_calls")  # these add up over a call's pieces
STATUSES = {"failures": "failed", "interrupted": "interrupted", "unknown_status": "unknown"}
FLAGS = ("inexact_calls", "uncounted_calls", *STATUSES)  # and these are one or zero for a whole call
COUNTS = (*AMOUNTS, *FLAGS)
_amounts_and_marks = attrgetter(*AMOUNTS, "spent.inexact_calls", "spent.uncounted_calls")

PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
FIELD_OF_KEY = {
    **{name: name for name in ("skill", "project", "session", "model", "source", "kind", "branch", "pr", "person")},
    "type": "subagent_type",
    "model-id": "model_id",
    "status": "status",
}
MODELS = ("model", "model-id")
KEYS = (*FIELD_OF_KEY, *PERIODS)
Key = tuple[str | None, ...]


def local_period(period: str, when: float) -> str:
    return time.strftime(PERIODS[period], time.localtime(when))


def _key_of(call: Call, piece: Piece, name: str) -> Any:
    if name in PERIODS:
        return local_period(name, piece.ended)
    return (
        piece.field(name, call.line)
        if name in BY_PART
        else getattr(piece if name in MODELS else call, FIELD_OF_KEY[name])
    )


class KindSums(msgspec.Struct):
    total_tokens: int
    cost_usd: float | None
    unpriced_tokens: int
    inexact_calls: int


class Sums(msgspec.Struct):
    """Calls, their median and p95, and failures are of subagents alone."""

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
    keys: list[str | None] = []
    kinds: dict[str, KindSums] = {}  # those that it has
    denied_calls: int = 0
    unknown_status: int = 0


class Tally(NamedTuple):
    """All that adds up from groups to their total, which so needs no second pass over the calls."""

    kind: str
    counts: Mapping[str, int]
    whole_costs: list[float]  # of the calls that are priced in full, the only ones that a percentile can rank
    partial_costs: list[float]


def tallies_of(calls: Sequence[Call]) -> list[Tally]:
    """One for each kind."""
    tallies = []
    for kind in dict.fromkeys(call.kind for call in calls):
        own = [call for call in calls if call.kind == kind]
        counts = dict(zip(COUNTS, map(sum, zip(*map(_amounts_and_marks, own), strict=True)), strict=False))
        statuses = [call.status for call in own]
        counts |= {name: statuses.count(status) for name, status in STATUSES.items()}
        costs = ([call.dollars for call in own if call.spent.is_whole is whole] for whole in (True, False))
        tallies.append(Tally(kind, counts, *costs))
    return tallies


def sums_of(calls: Sequence[Call], key: str | None = None) -> Sums:
    return sums_over(tallies_of(calls), key)


def sums_over(tallies: Sequence[Tally], key: str | None = None) -> Sums:
    by_kind = {kind: own for kind in Scope.ALL.kinds if (own := [tally for tally in tallies if tally.kind == kind])}
    subagents = by_kind.get("subagent", [])
    for tally in subagents:
        tally.whole_costs.sort()  # sorted runs are quick to join, for a row and again for the total
    ranked = sorted(chain.from_iterable(tally.whole_costs for tally in subagents))
    tokens: dict[str, Any] = {name: _count(tallies, name) for name in TOKENS}
    prompt = tokens["input_tokens"] + tokens["cache_read_tokens"] + tokens["cache_write_tokens"]
    kinds = {kind: KindSums(_count(own, "total_tokens"), **_cost(own).fields()) for kind, own in by_kind.items()}
    return Sums(
        key=key,
        calls=len(ranked) + sum(len(tally.partial_costs) for tally in subagents),
        **tokens,
        **(Cost.of(*kinds.values()) if len(kinds) == 1 else _cost(tallies)).fields(),
        median_cost_usd=(ranked[len(ranked) // 2] + ranked[~(len(ranked) // 2)]) / 2 if ranked else None,
        p95_cost_usd=ranked[math.ceil(0.95 * len(ranked)) - 1] if ranked else None,
        cache_hit_rate=tokens["cache_read_tokens"] / prompt if prompt else None,
        failures=_count(subagents, "failures"),
        interrupted=_count(subagents, "interrupted"),
        kinds=kinds,
        unknown_status=_count(subagents, "unknown_status"),
        denied_calls=_count(tallies, "denied_calls"),
    )


def _count(tallies: Sequence[Tally], name: str) -> int:
    return sum(tally.counts[name] for tally in tallies)


def _cost(tallies: Sequence[Tally]) -> Cost:
    dollars = math.fsum(
        chain.from_iterable(costs for each in tallies for costs in (each.whole_costs, each.partial_costs))
    )
    return Cost(dollars, *(_count(tallies, name) for name in COST_COUNTS))


def grouped(calls: Iterable[Call], by: Sequence[str]) -> dict[Key, list[Call]]:
    """A call is in each group that it touches, with what it spent there."""
    groups = defaultdict(list)
    for call in calls:
        pieces = defaultdict(list)
        for piece in call.pieces:
            pieces[tuple(_key_of(call, piece, name) for name in by)].append(piece)
        for key, some in pieces.items():
            groups[key].append(call.narrowed_to(some))
        if not pieces:
            groups[tuple(_key_of(call, call.sums, name) for name in by)].append(call)
    return groups


def summarise(calls: Sequence[Call], by: str | Sequence[str]) -> tuple[list[Sums], Sums]:
    """The rows, by time or else the most expensive first, and their total."""
    keys = [by] if isinstance(by, str) else by
    in_rows = [(key, tally) for key, group in grouped(calls, keys).items() for tally in tallies_of(group)]
    return summary_of(in_rows, tallies_of(calls), keys)


def summary_of(
    in_rows: Iterable[tuple[Key, Tally]], in_total: Sequence[Tally], by: Sequence[str]
) -> tuple[list[Sums], Sums]:
    groups = defaultdict(list)
    for key, tally in in_rows:
        groups[key].append(tally)
    rows = [msgspec.structs.replace(sums_over(group, key[-1]), keys=list(key)) for key, group in groups.items()]
    total = sums_over(in_total)
    for row in (*rows, total):
        row.share = row.cost_usd / total.cost_usd if row.cost_usd is not None and total.cost_usd else None
    return _in_order(rows, by, 0), total


def _in_order(rows: list[Sums], by: Sequence[str], level: int) -> list[Sums]:
    """Rows that share a key stay together, and are ordered by the next."""
    if level == len(by) or len(rows) == 1:
        return rows
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.keys[level] is not None, row.keys[level])):
        groups[row.keys[level]].append(row)
    ordered = list(groups.values())
    if by[level] not in PERIODS:
        ordered.sort(
            key=lambda group: (sum(row.cost_usd or 0 for row in group), sum(row.total_tokens for row in group)),
            reverse=True,
        )
    return [row for group in ordered for row in _in_order(group, by, level + 1)]
