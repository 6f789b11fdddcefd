"""What each cause cost. A call's `causes` share out its `usage`, so the causes always add up to its cost."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import msgspec

from submetrics_collector.log.breakdown import COLUMNS, MISS, OUTPUT, READ, columns_of, group_of
from submetrics_collector.log.fields import SUM, USAGE_FIELDS, names

from .call import Call
from .cost import Cost
from .lines import Line, Usage
from .prices import Prices, Tariff
from .pricing import MILLION, price
from .record import Count

Rows = dict[str, list[int]]
NO_TOKENS = [0] * len(COLUMNS)
SUMMED = names(USAGE_FIELDS, SUM)
_decode_causes = msgspec.json.Decoder(dict[str, dict[str, list[Count]]] | None).decode
_counts_of, _by_column = operator.attrgetter(*SUMMED), operator.attrgetter(*COLUMNS)


class Cause(NamedTuple):
    cause: str
    name: str | None = None


class Charge(msgspec.Struct):
    tokens: float = 0
    dollars: float = 0
    unpriced_tokens: float = 0

    def add(self, tokens: float, rate: float | None) -> None:
        dollars, unpriced = price((tokens,), (rate,))
        self.tokens, self.dollars, self.unpriced_tokens = (
            self.tokens + tokens,
            self.dollars + dollars,
            self.unpriced_tokens + unpriced,
        )

    @property
    def cost(self) -> Cost:
        return Cost(self.dollars, max(0, round(self.unpriced_tokens)))


Charges = defaultdict[Cause, Charge]
UNKNOWN, OTHER = Cause("unknown"), Cause("other")


class Pool:
    """Usage at one tariff. Most calls' causes are summed here as tokens, and priced once."""

    def __init__(self, used: Usage, when: float) -> None:
        self.first, self.when, self.group = used, when, group_of(msgspec.structs.asdict(used))
        self.counts = [0] * len(SUMMED)  # of all its calls
        self.shared_out = [0] * len(SUMMED)  # of those that were priced one by one
        self.rows: Rows = defaultdict(NO_TOKENS.copy)  # of the rest

    def add_rows(self, rows: Rows) -> None:
        for label, row in rows.items():
            sums = self.rows[label]
            sums[: len(row)] = map(operator.add, sums, row)

    def usage(self, counts: Iterable[int]) -> Usage:
        return msgspec.structs.replace(self.first, **dict(zip(SUMMED, counts, strict=True)))


class Meter:
    """The charges of the calls that are added to it, none of which it keeps."""

    def __init__(self, prices: Prices) -> None:
        self.calls = 0
        self._prices = prices
        self._pools: dict[tuple[Tariff, Cause], Pool] = {}
        self._charges: Charges = defaultdict(Charge)

    def add(self, call: Call) -> None:
        rest, left = OTHER if call.kind == "side" else UNKNOWN, call.total_tokens
        shares = _shares_by_part(call) if call.pieces or len(call.parts) > 1 or len(call.usage) > 1 else None
        for used, when, part in call.spending():
            key, counts = (self._prices.tariff_of(used, when), rest), _counts_of(used)
            pool = self._pools.get(key) or self._pools.setdefault(key, Pool(used, when))
            pool.counts, left = _sum(pool.counts, counts), left - used.tokens()
            if shares:
                breakdown, whole = shares[part]
                pool.shared_out = _sum(pool.shared_out, counts)
                self._charge(self._charges, used, when, breakdown.get(pool.group, {}), whole[pool.group], rest)
            else:
                pool.add_rows(_causes_of(call.line).get(pool.group, {}))
        if left > 0:
            self._charges[UNKNOWN].add(left, None)
        self.calls += 1

    def spending(self) -> list[tuple[Usage, float]]:
        """For each tariff, with a time at which it held."""
        return [(pool.usage(pool.counts), pool.when) for pool in self._pools.values()]

    def charges(self) -> Charges:
        """A miss after a pause has the name `pause`. `shown` joins it to the other misses."""
        charges = joined([self._charges])
        for (_, rest), pool in self._pools.items():
            used = pool.usage(map(operator.sub, pool.counts, pool.shared_out))
            self._charge(charges, used, pool.when, pool.rows, columns_of(msgspec.structs.asdict(used)), rest)
        return charges

    def _charge(self, charges: Charges, used: Usage, when: float, rows: Rows, whole: list[int], rest: Cause) -> None:
        rates = self._prices.rates_for(used, when)
        _share_out(charges, columns_of(msgspec.structs.asdict(used)), _by_column(rates), rows, whole, rest)
        if used.web_searches:
            charges[OTHER].dollars += price([used.web_searches * MILLION], [rates.web_search])[0]


def charges_of(calls: Iterable[Call], prices: Prices) -> Charges:
    meter = Meter(prices)
    for call in calls:
        meter.add(call)
    return meter.charges()


def _sum(one: Iterable[int], other: Iterable[int]) -> list[int]:
    return list(map(operator.add, one, other))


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


def _shares_by_part(call: Call) -> dict[int, tuple[dict[str, Rows], Rows]]:
    """A breakdown and the usage that it covers, both by group. A part with no `causes` shares the next one's."""
    shares, earlier = {}, dict[str, Rows]()
    breakdown: dict[str, Rows] = {}
    whole: Rows = defaultdict(lambda: NO_TOKENS)
    for part in sorted((*call.parts, *call.left_out), key=lambda part: part.part):
        shares[part.part] = breakdown, whole
        for entry in map(msgspec.structs.asdict, part.usage or ()):
            whole[group_of(entry)] = _sum(whole[group_of(entry)], columns_of(entry))
        if found := _causes_of(part):
            so_far = {
                group: {cause: (row + NO_TOKENS)[: len(COLUMNS)] for cause, row in rows.items()}
                for group, rows in found.items()
            }
            breakdown.update({group: _gain(rows, earlier.get(group, {})) for group, rows in so_far.items()})
            earlier, breakdown, whole = so_far, {}, defaultdict(lambda: NO_TOKENS)
    return shares


def _gain(rows: Rows, earlier: Rows) -> Rows:
    return {
        cause: [max(0, now - was) for now, was in zip(row, earlier.get(cause, NO_TOKENS), strict=True)]
        for cause, row in rows.items()
    }


def _causes_of(part: Line) -> dict[str, Rows]:
    """Their rows may lack the zeros at the end."""
    try:
        return _decode_causes(part.causes) or {}
    except (ValueError, msgspec.DecodeError):
        return {}


@cache
def _cause(label: str) -> Cause:
    cause, _, name = label.partition(":")
    return Cause(cause, name or None)


def _share_out(
    charges: Charges, counts: list[int], rates: tuple[float | None, ...], rows: Rows, whole: list[int], rest: Cause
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
                    dollars, unpriced = price([share], [rates[READ]])
                    charges[cause].dollars -= dollars
                    charges[cause].unpriced_tokens -= unpriced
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
