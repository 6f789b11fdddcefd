"""Dollars for the `usage` of a line."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .config import Config
from .lines import Usage
from .pricing import MILLION, price
from .rates import Rates, at_most, rates_of

DAY_S = 86_400
Tariff = tuple[str, str | None, str | None, int, float]  # the arguments of `rates_of` that choose the rates


class Priced(NamedTuple):
    dollars: float
    tokens: int  # those that the dollars cover
    unpriced_model: str | None


class Prices:
    def __init__(self, config: Config, at: float | None = None) -> None:
        """With `at`, everything is priced at the rates of that day."""
        self.at = at and at - at % DAY_S
        self.own = config.prices
        self.known: dict[Tariff, Rates] = {}  # the index keeps these, as loading the price table is slow
        self._highest: dict[Tariff, Rates] = {}

    def rates_for(self, used: Usage, when: float) -> Rates:
        tariff = self.tariff_of(used, when)
        return self.known.get(tariff) or self.known.setdefault(tariff, rates_of(self.own, *tariff))

    def highest_rates_for(self, used: Usage, when: float) -> Rates:
        """For a budget, which tokens with no rate must not escape."""
        tariff, rates = self.tariff_of(used, when), self.rates_for(used, when)
        if None in rates and tariff not in self._highest:
            self._highest[tariff] = at_most(rates, self.own, *tariff[1:])
        return self._highest.get(tariff, rates)

    def of(self, usage: Iterable[Usage], when: float) -> Priced:
        """At the rates of that day."""
        return self._price(usage, when, self.rates_for)

    def assumed_for(self, usage: Sequence[Usage], when: float) -> float:
        """What a budget counts for the tokens that have no rate."""
        return self._price(usage, when, self.highest_rates_for).dollars - self.of(usage, when).dollars

    def tariff_of(self, used: Usage, when: float) -> Tariff:
        return used.model or "", used.speed, used.region, used.prompt_over, self.at or when - when % DAY_S

    def _price(self, usage: Iterable[Usage], when: float, rates_for: Callable[[Usage, float], Rates]) -> Priced:
        dollars, tokens, unpriced_model = 0.0, 0, None
        for used in usage:
            hour = used.cache_write_1h_tokens
            counts = used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens - hour, hour
            own, unpriced = price((*counts, used.web_searches * MILLION), rates_for(used, when))
            dollars, tokens = dollars + own, tokens + sum(counts) - int(unpriced)
            if unpriced:
                unpriced_model = f"{used.model} (fast)" if used.speed == "fast" else used.model
        return Priced(dollars, tokens, unpriced_model)
