"""The other lifetime of the prompt cache, net of its price."""

from collections.abc import Iterator

from submetrics_collector.log.breakdown import MISS, SHORT_CACHE

from ..breakdowns import WHAT_IF
from ..charges import Cause
from ..evidence import Evidence
from ..pricing import price
from ..words import in_dollars
from .finding import RECENT_S, Finding, Habits

SETTINGS = {
    "subagent": ("subagents", "subagentPromptCacheTtl"),
    "main": ("the main conversation", "promptCacheTtl"),
}


def expired_cache(evidence: Evidence, habits: Habits) -> Iterator[Finding]:
    for kind, (who, setting) in SETTINGS.items():
        own = evidence.where(lambda each: each.kind == kind)  # noqa: B023
        short = own.where(lambda each: not each.has_long_cache)
        long = own.where(lambda each: each.has_long_cache and each.has_what_if)
        for lifetime, work, weigh in (("1h", short, _for_an_hour), ("5m", long, _for_five_minutes)):
            is_open = work.groups and work.latest > own.latest - RECENT_S and habits.settings.get(setting) != lifetime
            if is_open and (found := weigh(work, who)):
                edit = (
                    f'Set `"{setting}": "{lifetime}"` in Claude Code\'s settings.json. That applies to all work of '
                    f"{who}, so go by `submetrics why` with no filter."
                )
                yield Finding("expired cache", found[0], "exact", found[1], edit)


def _for_an_hour(work: Evidence, who: str) -> tuple[float, str] | None:
    miss, surcharge = work.charges()[Cause(MISS, "pause")], _surcharge(work, is_paid=False)
    if not miss.tokens or surcharge is None:
        return None
    written = sum(used.cache_write_tokens for used, _ in work.spending())
    extra = surcharge * max(0, 1 - miss.tokens / (written or 1))  # what missed would be read, and not written again
    return miss.dollars - extra, (
        f"After pauses of 5 to 60 minutes, {who} paid {in_dollars(miss.dollars)} to send the same tokens again. "
        f"Keeping them for an hour would add {in_dollars(extra)} to the other writes."
    )


def _for_five_minutes(work: Evidence, who: str) -> tuple[float, str] | None:
    misses, surcharge = work.charges()[Cause(WHAT_IF, SHORT_CACHE)].dollars, _surcharge(work, is_paid=True)
    if surcharge is None:
        return None
    return surcharge - misses, (
        f"Keeping the cache for an hour cost {who} {in_dollars(surcharge)} in higher rates. "
        f"With five minutes, sending tokens again after pauses would cost {in_dollars(misses)}."
    )


def _surcharge(work: Evidence, *, is_paid: bool) -> float | None:
    """Of the one-hour rate: on the writes that paid it, or on those that did not. None if a rate is not known."""
    spending = work.spending()
    rates = [work.prices.rates_for(*each) for each in spending]
    tokens = [used.cache_write_1h_tokens if is_paid else used.cache_write_tokens for used, _ in spending]
    high, unpriced_high = price(tokens, (each.cache_write_1h for each in rates))
    low, unpriced_low = price(tokens, (each.cache_write for each in rates))
    return None if unpriced_high or unpriced_low else max(0, high - low)
