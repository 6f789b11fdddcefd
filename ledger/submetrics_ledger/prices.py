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
        millionths, covered, lacking = 0.0, 0, None
        day = when - when % DAY_S
        for used in usage:
            rates = self._rates(used.model or "", used.speed, used.region, used.prompt_over, day)
            hour = used.cache_write_1h_tokens
            counts = (
                used.input_tokens,
                used.output_tokens,
                used.cache_read_tokens,
                used.cache_write_tokens - hour,
                hour,
            )
            for count, rate in zip(counts, rates, strict=False):
                if rate is not None:
                    millionths += count * rate
                    covered += count
                elif count:
                    lacking = f"{used.model} (fast)" if used.speed == "fast" else used.model
            millionths += used.web_searches * rates.web_search * 1e6
        return millionths / 1e6, covered, lacking
