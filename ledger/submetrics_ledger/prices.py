"""Dollars for the `usage` of a line."""

from collections.abc import Iterable
from functools import lru_cache, partial

from .config import Config
from .lines import Usage
from .rates import rates_of

DAY_S = 86_400


class Prices:
    def __init__(self, config: Config) -> None:
        self._rates = lru_cache(maxsize=1 << 16)(partial(rates_of, config.prices))

    def of(self, usage: Iterable[Usage], when: float) -> tuple[float, int, str | None]:
        """The dollars at that day's rates, the tokens that they cover, and a model whose rate is lacking."""
        dollars, covered, lacking = 0.0, 0, None
        for used in usage:
            rates = self._rates(used.model or "", used.speed, used.region, used.prompt_over, when - when % DAY_S)
            hour = used.cache_write_1h_tokens
            fresh, output, read = used.input_tokens, used.output_tokens, used.cache_read_tokens
            written = used.cache_write_tokens - hour
            dollars += (
                used.web_searches * rates.web_search
                + (
                    fresh * rates.input
                    + output * rates.output
                    + read * rates.cache_read
                    + written * rates.cache_write
                    + hour * rates.cache_write_1h
                )
                / 1e6
            )
            covered += fresh + output + read + written + hour
            if rates.unknown and (unpriced := sum((fresh, output, read, written, hour)[i] for i in rates.unknown)):
                covered -= unpriced
                lacking = f"{used.model} (fast)" if used.speed == "fast" else used.model
        return dollars, covered, lacking
