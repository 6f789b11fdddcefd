"""What each cause cost. A call's `causes` share out its `usage`, so the causes always add up to its cost."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from submetrics_client.log.breakdown import COLUMNS, MISS, OUTPUT, READ, columns_of, group_of

from .call import Call
from .cost import Cost
from .lines import Line, Usage
from .prices import Prices
from .record import Count

Rows = dict[str, list[int]]
NO_TOKENS = [0] * len(COLUMNS)


class Cause(NamedTuple):
    cause: str
    name: str | None = None


class Charge(msgspec.Struct):
    tokens: float = 0
    dollars: float = 0
    unpriced_tokens: float = 0

    def add(self, tokens: float, rate: float | None) -> None:
        """`rate` is for a million tokens."""
        self.tokens += tokens
        self.dollars += tokens * (rate or 0) / 1e6
        self.unpriced_tokens += tokens * (rate is None)

    @property
    def cost(self) -> Cost:
        return Cost(self.dollars, max(0, round(self.unpriced_tokens)))


Charges = defaultdict[Cause, Charge]
UNKNOWN, OTHER = Cause("unknown"), Cause("other")


def charges_of(calls: Iterable[Call], prices: Prices) -> Charges:
    """A miss after a pause has the name `pause`. `shown` joins it to the other misses."""
    charges: Charges = defaultdict(Charge)
    for call in calls:
        shares, left = _shares_by_part(call), call.total_tokens
        rest = OTHER if call.kind == "side" else UNKNOWN
        for used, when, part in spending_of(call):
            entry, rates, (breakdown, whole) = msgspec.structs.asdict(used), prices.rates_for(used, when), shares[part]
            group, by_column = group_of(entry), [rates.of(name) for name in COLUMNS]
            _share_out(charges, columns_of(entry), by_column, breakdown.get(group, {}), whole[group], rest)
            if used.web_searches:
                charges[OTHER].dollars += used.web_searches * rates.web_search
            left -= used.tokens()
        if left > 0:
            charges[UNKNOWN].add(left, None)
    return charges


def joined(several: Iterable[Charges], name_of: Callable[[Cause], Cause] = lambda cause: cause) -> Charges:
    rows: Charges = defaultdict(Charge)
    for cause, charge in (each for charges in several for each in charges.items()):
        row = rows[name_of(cause)]
        row.tokens += charge.tokens
        row.dollars += charge.dollars
        row.unpriced_tokens += charge.unpriced_tokens
    return rows


def shown(charges: Charges) -> list[tuple[Cause, Charge]]:
    """The most expensive first."""
    rows = joined([charges], lambda cause: Cause(MISS) if cause.cause == MISS else cause)
    return sorted(rows.items(), key=lambda row: (-row[1].dollars, -row[1].tokens))


def spending_of(call: Call) -> Iterator[tuple[Usage, float, int]]:
    """Each entry of its usage that the filters left it, with the time that sets its rates, and its part."""
    if call.pieces:
        return ((used, piece.ended, piece.part) for piece in call.pieces for used in piece.usage)
    return ((used, part.ts.timestamp(), part.part) for part in call.parts for used in part.usage or ())


def _shares_by_part(call: Call) -> dict[int, tuple[dict[str, Rows], Rows]]:
    """A breakdown and the usage that it covers, both by group. A part with no `causes` shares the next one's."""
    shares, earlier = {}, dict[str, Rows]()
    breakdown: dict[str, Rows] = {}
    whole: Rows = defaultdict(lambda: NO_TOKENS)
    for part in sorted((*call.parts, *call.left_out), key=lambda part: part.part):
        shares[part.part] = breakdown, whole
        for entry in map(msgspec.structs.asdict, part.usage or ()):
            whole[group_of(entry)] = list(map(operator.add, whole[group_of(entry)], columns_of(entry)))
        if so_far := _causes_of(part):
            breakdown.update({group: _gain(rows, earlier.get(group, {})) for group, rows in so_far.items()})
            earlier, breakdown, whole = so_far, {}, defaultdict(lambda: NO_TOKENS)
    return shares


def _gain(rows: Rows, earlier: Rows) -> Rows:
    return {
        cause: [max(0, now - was) for now, was in zip(row, earlier.get(cause, NO_TOKENS), strict=True)]
        for cause, row in rows.items()
    }


def _causes_of(part: Line) -> dict[str, Rows]:
    try:
        groups = msgspec.convert(part.causes or {}, dict[str, dict[str, list[Count]]])
    except msgspec.ValidationError:
        return {}
    return {
        group: {cause: (row + NO_TOKENS)[: len(COLUMNS)] for cause, row in rows.items()}
        for group, rows in groups.items()
    }


def _cause(label: str) -> Cause:
    cause, _, name = label.partition(":")
    return Cause(cause, name or None)


def _share_out(
    charges: Charges, counts: list[int], rates: list[float | None], rows: Rows, whole: list[int], rest: Cause
) -> None:
    """Give each cause its share of `counts`, which are all or some of `whole`. What no cause covers goes to `rest`."""
    causes = {_cause(label): row for label, row in rows.items()}
    missed, all_missed = 0.0, sum(sum(row[READ + 1 : OUTPUT]) for cause, row in causes.items() if cause.cause == MISS)
    for column in (*range(READ + 1, len(COLUMNS)), READ):
        # A token that missed the cache counts as read for its own cause, and the miss pays the difference.
        tokens = counts[column] + (missed if column == READ else 0)
        covered = sum(row[column] for row in causes.values())
        out_of = max(covered, whole[column] + (all_missed if column == READ else 0))
        for cause, row in causes.items():
            if row[column] and tokens:
                share = tokens * row[column] / out_of
                charges[cause].add(share, rates[column])
                if cause.cause == MISS and READ < column < OUTPUT:
                    charges[cause].dollars -= share * (rates[READ] or 0) / 1e6
                    charges[cause].unpriced_tokens -= share * (rates[READ] is None)
                    missed += share
        if tokens and covered < out_of:
            charges[rest].add(tokens * (1 - covered / out_of), rates[column])


def moved(before: Charges, runs_before: int, after: Charges, runs_after: int) -> list[tuple[Cause, float]]:
    """The change in what each cause adds to the cost per run, the largest first. Small ones are left out."""
    old, new = dict(shown(before)), dict(shown(after))
    changes = {
        cause: new.get(cause, Charge()).dollars / runs_after - old.get(cause, Charge()).dollars / runs_before
        for cause in {**old, **new}
    }
    if UNKNOWN in changes:  # then a cause may only seem to have come or gone
        return []
    least = max(1e-9, 0.05 * sum(map(abs, changes.values())))
    return sorted((each for each in changes.items() if abs(each[1]) >= least), key=lambda each: -abs(each[1]))
