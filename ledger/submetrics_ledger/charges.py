"""What each cause cost. A call's `causes` share out its `usage`, so the causes always add up to its cost."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from submetrics_collector.log.breakdown import COLUMNS, MISS, OPENING, OUTPUT, READ, SHORT_CACHE, columns_of, group_of
from submetrics_collector.log.fields import SUM, USAGE_FIELDS, names

from .breakdowns import WHAT_IF, Rows, added, breakdown_of, breakdowns_by_part, padded
from .call import Call
from .cost import Cost
from .lines import Usage
from .prices import Prices
from .pricing import MILLION, price

SUMMED = names(USAGE_FIELDS, SUM)
ROUNDING = 0.0001
ROWS_AT_ONCE = 50  # summing them together is several times quicker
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
    """Usage at the same rates. Most calls' causes are summed here as tokens, and priced once."""

    def __init__(self, used: Usage, when: float, rest: Cause) -> None:
        self.rest = rest  # the cause of what no breakdown covers
        self.first, self.latest, self.group = used, when, group_of(msgspec.structs.asdict(used))
        self.counts = [0] * len(SUMMED)  # of all its calls
        self.shared_out = [0] * len(SUMMED)  # of those that were priced one by one
        self._rows: dict[str, list[list[int]]] = defaultdict(list)  # of the rest
        self._waiting = 0

    def add_rows(self, rows: Rows) -> None:
        for label, row in rows.items():
            self._rows[label].append(row)
        self._waiting += 1
        if self._waiting == ROWS_AT_ONCE:
            self.rows()

    def rows(self) -> Rows:
        for waiting in self._rows.values():
            waiting[:] = [list(map(sum, zip_longest(*waiting, fillvalue=0)))]
        self._waiting = 0
        return {label: padded(row) for label, [row] in self._rows.items()}

    def usage(self, counts: Iterable[int]) -> Usage:
        return msgspec.structs.replace(self.first, **dict(zip(SUMMED, counts, strict=True)))


class Meter:
    """The charges of the calls that are added to it, none of which it keeps."""

    def __init__(self, prices: Prices) -> None:
        self.calls = 0
        self._prices = prices
        self._pools: dict[object, Pool] = {}
        self._charges: Charges = defaultdict(Charge)

    def add(self, call: Call) -> None:
        rest, left = OTHER if call.kind == "side" else UNKNOWN, call.total_tokens
        shares = breakdowns_by_part(call) if call.pieces or len(call.parts) > 1 or len(call.usage) > 1 else None
        for used, when, part in call.spending():
            key = used.model, used.speed, used.region, used.prompt_over, self._prices.rates_for(used, when), rest
            pool = self._pools.get(key) or self._pools.setdefault(key, Pool(used, when, rest))
            counts, pool.latest = _counts_of(used), max(pool.latest, when)
            pool.counts, left = added(pool.counts, counts), left - used.tokens()
            if shares:
                breakdown, whole = shares[part]
                pool.shared_out = added(pool.shared_out, counts)
                self._charge(self._charges, used, when, breakdown.get(pool.group, {}), whole[pool.group], rest)
            else:
                pool.add_rows(breakdown_of(call.line).get(pool.group, {}))
        if left > 0:
            self._charges[UNKNOWN].add(left, None)
        self.calls += 1

    def spending(self) -> list[tuple[Usage, float]]:
        """For each set of rates, with the latest time at which it was paid."""
        return [(pool.usage(pool.counts), pool.latest) for pool in self._pools.values()]

    def charges(self) -> Charges:
        """As the lines have them. `shown` gives those that people see."""
        charges = joined([self._charges])
        for pool in self._pools.values():
            used = pool.usage(map(operator.sub, pool.counts, pool.shared_out))
            self._charge(charges, used, pool.latest, pool.rows(), columns_of(msgspec.structs.asdict(used)), pool.rest)
        return charges

    def _charge(self, charges: Charges, used: Usage, when: float, rows: Rows, whole: list[int], rest: Cause) -> None:
        rates, counts = self._prices.rates_for(used, when), columns_of(msgspec.structs.asdict(used))
        causes = {_cause(label): row for label, row in rows.items()}
        for cause in [each for each in causes if each.cause == WHAT_IF]:
            share = sum(counts) / (sum(whole) or 1)
            _suppose(charges[cause], [count * share for count in causes.pop(cause)], _by_column(rates), cause)
        _share_out(charges, counts, _by_column(rates), causes, whole, rest)
        if used.web_searches:
            charges[OTHER].dollars += price([used.web_searches * MILLION], [rates.web_search])[0]


def charges_of(calls: Iterable[Call], prices: Prices) -> Charges:
    meter = Meter(prices)
    for call in calls:
        meter.add(call)
    return meter.charges()


def joined(several: Iterable[Charges], name_of: Callable[[Cause], Cause] = lambda cause: cause) -> Charges:
    rows: Charges = defaultdict(Charge)
    for cause, charge in (each for charges in several for each in charges.items()):
        row = rows[name_of(cause)]
        row.tokens += charge.tokens
        row.dollars += charge.dollars
        row.unpriced_tokens += charge.unpriced_tokens
    return rows


def shown(charges: Charges, *, is_of_one_skill: bool) -> list[tuple[Cause, Charge]]:
    """The most expensive first. What came before a skill is not its doing, so only there `earlier` is a cause."""
    rows = joined([charges], _within_a_skill if is_of_one_skill else _origin_of)
    real = (row for row in rows.items() if row[0].cause != WHAT_IF and (row[1].tokens or row[1].dollars))
    return sorted(real, key=lambda row: (-row[1].dollars, -row[1].tokens))


def dollars_in(charges: Charges) -> float:
    return sum(charge.dollars for cause, charge in charges.items() if cause.cause != WHAT_IF)


def _origin_of(cause: Cause) -> Cause:
    return _cause(cause.name) if cause.cause == "earlier" and cause.name else cause


def _within_a_skill(cause: Cause) -> Cause:
    return Cause("earlier", OPENING) if cause.cause == "earlier" and _origin_of(cause).cause == OPENING else cause


@cache
def _cause(label: str) -> Cause:
    cause, _, name = label.partition(":")
    return Cause(cause, name or ("(unknown)" if cause == "tool" else None))


def _suppose(charge: Charge, counts: list[float], rates: tuple[float | None, ...], cause: Cause) -> None:
    for count, rate in zip(counts, rates, strict=True):
        charge.add(count, rate)
    if cause.name == SHORT_CACHE:  # they would no longer be read
        charge.dollars -= price([sum(counts)], [rates[READ]])[0]


def _share_out(
    charges: Charges,
    counts: list[int],
    rates: tuple[float | None, ...],
    causes: dict[Cause, list[int]],
    whole: list[int],
    rest: Cause,
) -> None:
    """Give each cause its share of `counts`, which are all or some of `whole`. What no cause covers goes to `rest`."""
    missed, all_missed = 0.0, sum(sum(row[READ + 1 : OUTPUT]) for cause, row in causes.items() if cause.cause == MISS)
    for column in (*range(READ + 1, len(COLUMNS)), READ):
        # A token that missed the cache counts as read for its own cause, and the miss pays the difference.
        tokens = counts[column] + (missed if column == READ else 0)
        covered = sum(row[column] for row in causes.values())
        out_of = max(covered, whole[column] + (all_missed if column == READ else 0))
        if column == READ and all_missed and covered > out_of * (1 - ROUNDING) - 2:
            out_of = covered  # a line rounds its misses apart from its reads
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
    old, new = (dict(shown(each, is_of_one_skill=True)) for each in (before, after))
    # Where one side has lines with fewer names, a cause would only seem to have moved between those.
    coarse = {cause.cause for cause in (*old, *new) if cause.name is None} & {OPENING, MISS, "earlier"}
    old, new = (
        joined([defaultdict(Charge, each)], lambda cause: Cause(cause.cause) if cause.cause in coarse else cause)
        for each in (old, new)
    )
    changes = {
        cause: new.get(cause, Charge()).dollars / runs_after - old.get(cause, Charge()).dollars / runs_before
        for cause in {**old, **new}
    }
    if UNKNOWN in changes:  # then a cause may only seem to have come or gone
        return []
    least = max(1e-9, 0.05 * sum(map(abs, changes.values())))
    return sorted((each for each in changes.items() if abs(each[1]) >= least), key=lambda each: -abs(each[1]))
