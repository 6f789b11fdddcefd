"""What the status line says of a subscription's limits, and of the prompt cache."""

from __future__ import annotations

import math
import time

from submetrics_collector import clock, values
from submetrics_collector.log import windows
from submetrics_collector.log.breakdown import COLUMNS
from submetrics_ledger.pricing import price
from submetrics_ledger.words import in_dollars

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from submetrics_collector.log.windows import Window
    from submetrics_collector.values import Json

    from .card import Tariff

NAMES = {"five_hour": "5h", "seven_day": "week"}
LARGE_TOKENS = 50_000
SOON_S = {"5m": 60, "1h": 600}


def windows_for(status: Json, path: str) -> dict[str, Window]:
    """The open ones, by kind. An idle session's figures are stale, so they come from all sessions' samples."""
    given = {kind: values.mapping(each) for kind, each in values.mapping(status.get("rate_limits")).items()}
    if not given:
        return {}
    limits = {kind: (each.get("used_percentage"), _seconds(each.get("resets_at"))) for kind, each in given.items()}
    sample = windows.sample_of(time.time(), status.get("session_id"), limits, is_fresh=False)
    try:
        known = windows.note(path, sample)
    except OSError:
        windows.add(known := [], sample)
    return {kind: found for kind in NAMES if (found := windows.window_for(known, sample, kind))}


def on_limits(open_ones: dict[str, Window]) -> Iterator[str]:
    return (f"{NAMES[kind]} {math.floor(window.percent)}%" for kind, window in open_ones.items())


class Cache:
    """A large conversation's, that has expired or soon will."""

    def __init__(self, left_s: float, tokens: int, is_long: bool, tariff: Tariff) -> None:
        self.left_s, self.tokens, self.is_long, self.tariff = left_s, tokens, is_long, tariff

    def words(self, rates: dict[object, list[list[float | None]]]) -> str:
        column = COLUMNS.index("cache_write_1h" if self.is_long else "cache_write")
        dollars, unpriced = price([self.tokens], [rates[self.tariff][0][column] if self.tariff in rates else None])
        cost = f"sends {self.tokens // 1000}k tokens again" if unpriced else f"costs {in_dollars(dollars)}"
        if self.left_s <= 0:
            return f"cache expired: the next prompt {cost}"
        return f"cache expires in {math.ceil(self.left_s / 60)} min, then a prompt {cost}"


def expiring_cache(status: Json, latest: Json) -> Cache | None:
    """`latest` is an entry of the main conversation's latest `usage`, if there is one."""
    cache = values.mapping(status.get("prompt_cache"))
    tokens, expires = values.count(cache.get("recache_tokens_if_cold")), _seconds(cache.get("expires_at"))
    left_s = 0 if cache.get("warm") is False else (expires or math.inf) - time.time()
    if tokens < LARGE_TOKENS or left_s > SOON_S.get(str(cache.get("ttl")), SOON_S["5m"]):
        return None
    model = values.text(values.mapping(status.get("model")).get("id")) or latest.get("model")
    tariff = model, latest.get("speed", "standard"), latest.get("region"), (tokens - 1) // 100_000 * 100_000
    return Cache(left_s, tokens, cache.get("ttl") == "1h", tariff)


def _seconds(moment: object) -> float | None:
    return values.number(moment) or clock.seconds(moment)
