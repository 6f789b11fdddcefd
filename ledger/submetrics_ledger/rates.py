"""The rates of one model, from the user's config, our own small file and genai-prices, in that order."""

import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from submetrics_collector.log.names import short_name

from . import config
from .config import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

US_MULTIPLIER = 1.1
WEB_SEARCH_USD = 0.01
FAR_FUTURE = 10**10  # a line can be dated past the last day that `datetime` holds in UTC
LIBRARY_NAMES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
# A cloud's prefix, a model, a date and a version: us.anthropic.claude-opus-5-6-20261101-v1:0
KNOWN_FORM = re.compile(
    r"(?P<prefix>.*?)(?P<name>claude-([a-z]+-\d([-.]\d)?|\d([-.]\d)?-[a-z]+))"
    r"(-latest|-v\d+)?([-@]\d{8}|-\d{4}-\d\d-\d\d|@default|@latest)?(-v\d+(:\d+)?)?(:beta)?"
)
CONTEXT_WINDOW = re.compile(r"\[\d+[km]\]$", re.IGNORECASE)  # [1m] names no other price


class Rates(NamedTuple):
    """Dollars for a million tokens, and for one search. None where we know none."""

    input: float | None
    output: float | None
    cache_read: float | None
    cache_write: float | None
    cache_write_1h: float | None
    web_search: float

    @property
    def are_all_unknown(self) -> bool:
        return self.count(None) == len(RATE_NAMES)


RATE_NAMES = Rates._fields[:5]


def rates_of(
    own: dict[str, Price], model: str, speed: str | None, region: str | None, prompt_over: int, when: float
) -> Rates:
    users = _entries(own, model)
    priced_as = next((each.like for each in users if each.like), CONTEXT_WINDOW.sub("", model))
    bundled = next(iter(_entries(_bundled(), priced_as)), Price())
    listed = _listed_model(priced_as)
    if listed is None and bundled.like and (form := KNOWN_FORM.fullmatch(priced_as)):
        listed = _listed_model(form["prefix"] + bundled.like + "@latest" * ("@" in priced_as))
    standard = _listed_rates(listed, prompt_over, when, "standard")
    layers = (*users, *_entries(own, priced_as), bundled)

    def chosen(name: str, default: float | None) -> float | None:
        return next((value for layer in layers if (value := getattr(layer, name)) is not None), default)

    factors: list[float | None] = [1.0] * len(RATE_NAMES)
    if speed == "fast" and not priced_as.endswith("-fast"):  # never the standard rate for want of a fast one
        fast = _listed_rates(listed, prompt_over, when, "fast")
        ratios = (
            high / low if high and low and fast != standard else None for high, low in zip(fast, standard, strict=True)
        )
        factors = [chosen("fast_multiplier", ratio) for ratio in ratios]
    scale = US_MULTIPLIER if region == "us" else 1
    rates = [
        None if (rate := chosen(kind, known)) is None or factor is None else rate * factor * scale
        for kind, known, factor in zip(RATE_NAMES, standard, factors, strict=True)
    ]
    return Rates._make((*rates, chosen("web_search", WEB_SEARCH_USD) or 0.0))


def at_most(
    rates: Rates, own: dict[str, Price], speed: str | None, region: str | None, prompt_over: int, when: float
) -> Rates:
    """These rates, with the highest that we know in place of each that we do not."""
    models = (*known_models(), *own)
    known = [rates_of(own, each, pace, region, prompt_over, when) for each in models for pace in {speed, None}]
    highest = (max(filter(None, column), default=0.0) for column in zip(*known, strict=True))
    return Rates._make(most if rate is None else rate for rate, most in zip(rates, highest, strict=True))


@cache
def known_models() -> list[str]:
    from genai_prices.data_snapshot import get_snapshot

    listed = (model.id for each in get_snapshot().providers if each.id == "anthropic" for model in each.models)
    return [*listed, *_bundled()]


def is_listed(model: str) -> bool:
    return bool(_entries(_bundled(), model) or _listed_model(CONTEXT_WINDOW.sub("", model)))


def keys_for(model: str) -> list[str]:
    """The keys under [prices] that cover a model, the most exact first. The last is its short name, such as `opus`."""
    bare = CONTEXT_WINDOW.sub("", model)
    form = KNOWN_FORM.fullmatch(bare)
    keys = (
        model,
        bare,
        bare[max(0, bare.find("claude-")) :],
        form and form["name"],
        plain_name(model),
        short_name(model),
    )
    return list(dict.fromkeys(key.lower() for key in keys if key))


def plain_name(model: str | None) -> str | None:
    """Without a cloud's prefix, a date or a version."""
    form = KNOWN_FORM.fullmatch(CONTEXT_WINDOW.sub("", model or ""))
    return form["name"].replace(".", "-") if form else model


def provider_of(model: str) -> str:
    """Who served it, as far as the form of its id tells."""
    return "aws" if "anthropic." in model or model.startswith("arn:") else "google" if "@" in model else "anthropic"


def _entries(prices: dict[str, Price], model: str) -> list[Price]:
    by_key = {key.lower(): price for key, price in prices.items()}
    return [by_key[key] for key in keys_for(model) if key in by_key]


@cache
def _bundled() -> dict[str, Price]:
    return config.load(Path(__file__).with_name("prices.toml")).prices


@cache
def _listed_model(model: str) -> "ModelInfo | None":
    """Claude models only: behind a gateway, another maker's list price would be a guess."""
    if "claude" not in model:
        return None
    from genai_prices.data_snapshot import get_snapshot  # slow, so only once a price is wanted

    def find(name: str, provider: str) -> "ModelInfo | None":
        try:
            return get_snapshot().find_provider_model(name, None, provider, None)[1]
        except LookupError:
            return None

    bare, provider = model.rpartition("/")[2], provider_of(model)
    if form := KNOWN_FORM.fullmatch(bare):
        return find(bare, provider) or find(form["prefix"] + form["name"].replace(".", "-"), provider)
    # The library also matches by the start of a name, which would drop a suffix that may change the price.
    found = (find(bare, provider), find(f"anthropic/{bare}", "openrouter"))
    return next((each for each in found if each and each.id.removeprefix("anthropic/") == bare), None)


def _listed_rates(model: "ModelInfo | None", prompt_over: int, when: float, speed: str) -> list[float | None]:
    if model is None:
        return [None] * len(RATE_NAMES)
    from genai_prices.types import TieredPrices

    prices = model.get_prices(datetime.fromtimestamp(min(max(when, 0), FAR_FUTURE), UTC), {"speed": speed})
    rates = []
    for name in LIBRARY_NAMES:
        rate = getattr(prices, name, None)
        if isinstance(rate, TieredPrices):
            rate = next((tier.price for tier in reversed(rate.tiers) if prompt_over >= tier.start), rate.base)
        rates.append(None if rate is None else float(rate))
    return rates
