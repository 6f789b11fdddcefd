"""What to change, with a saving that is worked out from the very requests that were billed."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from submetrics_collector.log.breakdown import MISS
from submetrics_collector.log.names import short_name

from .charges import Cause, Charges
from .evidence import SHORT_CALL_REQUESTS, Evidence
from .index.query import Query
from .lines import Usage
from .pricing import price
from .rates import KNOWN_FORM
from .scopes import Scope
from .words import counted, in_dollars

MOST_FINDINGS = 3
SESSIONS_SAMPLED = 20
WORTH_SHOWING = 0.05  # of the cost
DOMINANT = 0.4  # a cause's share
MANY_CALLS = 5
# By short name: the next cheaper model, as the alias that Claude Code 2.1.358 takes and the id that it stands for.
CHEAPER = {"opus": "claude-sonnet-5-6", "fable": "claude-opus-5-6", "mythos": "claude-opus-5-6"}
CACHE_SETTINGS = {
    "subagent": ("subagents", "subagentPromptCacheTtl"),
    "main": ("the main conversation", "promptCacheTtl"),
}


class Finding(NamedTuple):
    finding: str
    saving_usd: float
    evidence: str
    edit: str


def advice_on(evidence: Evidence, opening_tokens: int | None = None) -> list[Finding]:
    """Savings overlap, so they must not be added. `opening_tokens` is what a fork of the one skill would start with."""
    charges = evidence.charges()
    total = _dollars(charges)
    findings = [
        *_inherited_model(evidence),
        *_expired_cache(evidence),
        *_large_opening(evidence),
        *_heavy_tool(charges),
        *_long_conversation(evidence, charges, opening_tokens),
        *_wasted_work(evidence),
    ]
    best = {each.finding: each for each in sorted(findings, key=lambda each: each.saving_usd)}
    worthwhile = (each for each in best.values() if each.saving_usd >= WORTH_SHOWING * total > 0)
    return sorted(worthwhile, key=lambda each: -each.saving_usd)[:MOST_FINDINGS]


def opening_tokens_in(logged: Query) -> int | None:
    """The smallest context with which one of the latest conversations began."""
    main = logged.in_scope(Scope.MAIN)
    firsts = (
        call for session in main.sessions()[:SESSIONS_SAMPLED] for call in main.of_session(session).calls(limit=1)
    )
    return min(filter(None, (call.line.start_context_tokens for call in firsts)), default=None)


def _dollars(charges: Charges) -> float:
    return sum(charge.dollars for charge in charges.values())


def _inherited_model(evidence: Evidence) -> Iterator[Finding]:
    calls = Counter[str]()
    for traits, meter in evidence.meters.items():
        if traits.inherited_model in CHEAPER:
            calls[str(traits.inherited_model)] += meter.calls
    if not calls:
        return
    [(model, count)], prices, now, then = calls.most_common(1), evidence.prices, 0.0, 0.0
    heirs = {traits: meter for traits, meter in evidence.meters.items() if traits.inherited_model == model}
    for used, when in (
        each for meter in heirs.values() for each in meter.spending() if short_name(each[0].model) == model
    ):
        form = KNOWN_FORM.fullmatch(used.model or "")
        other = msgspec.structs.replace(used, model=(form["prefix"] if form else "") + CHEAPER[model], speed=None)
        was, would_be = prices.of([used], when), prices.of([other], when)
        if not was.unpriced_model and not would_be.unpriced_model:
            now, then = now + was.dollars, then + would_be.dollars
    alias, types = short_name(CHEAPER[model]), ", ".join(sorted({each.subagent_type or "?" for each in heirs})[:3])
    yield Finding(
        "inherited model",
        now - then,
        f"{counted(count, 'call')} named no model and ran on {model} for {in_dollars(now)}. "
        f"The same tokens on {alias} cost {in_dollars(then)}.",
        f"Put `model: {alias}` in the agent's file ({types}). For a built-in agent, have the skill ask for that model. "
        "Whether its work is good enough is yours to check.",
    )


def _expired_cache(evidence: Evidence) -> Iterator[Finding]:
    for kind, (who, setting) in CACHE_SETTINGS.items():
        own = {traits: meter for traits, meter in evidence.meters.items() if traits.kind == kind}
        miss = evidence.charges({each for each in own if not each.has_long_cache}.__contains__).get(
            Cause(MISS, "pause")
        )
        if not miss:
            continue
        spending = [each for meter in own.values() for each in meter.spending()]
        short = [used.cache_write_tokens - used.cache_write_1h_tokens for used, _ in spending]
        rates = [evidence.prices.rates_for(*each) for each in spending]
        for_an_hour, unpriced = price(short, (each.cache_write_1h for each in rates))
        if unpriced:  # without that rate, nothing shows that it would pay
            continue
        written, extra = sum(short), max(0, for_an_hour - price(short, (each.cache_write for each in rates))[0])
        extra *= max(0, 1 - miss.tokens / (written or 1))  # what missed would be read, and not written again
        yield Finding(
            "expired cache",
            miss.dollars - extra,
            f"After pauses of 5 to 60 minutes, {who} paid {in_dollars(miss.dollars)} to send the same tokens again. "
            f"Keeping them for an hour would add {in_dollars(extra)} to the other writes.",
            f'Set `"{setting}": "1h"` in Claude Code\'s settings.json. It applies to all work of {who}.',
        )


def _large_opening(evidence: Evidence) -> Iterator[Finding]:
    for name in dict.fromkeys(each.subagent_type for each in evidence.meters if each.subagent_type and each.is_short):
        short = {
            traits: meter.calls
            for traits, meter in evidence.meters.items()
            if traits.is_short and traits.subagent_type == name
        }
        charges, calls = evidence.charges(short.__contains__), sum(short.values())
        opening, cost = charges[Cause("opening")], _dollars(charges)
        if calls >= MANY_CALLS and opening.dollars > DOMINANT * cost:
            yield Finding(
                "large opening",
                opening.dollars / 2,
                f"{counted(calls, 'call')} of {name} made {SHORT_CALL_REQUESTS} requests or fewer, and "
                f"their first prompt was {opening.dollars / cost:.0%} of their cost. The saving is for half of it.",
                "Give that agent a shorter `tools:` list and fewer instructions, or do the work in fewer calls.",
            )


def _heavy_tool(charges: Charges) -> Iterator[Finding]:
    for cause, charge in charges.items():
        if cause.cause == "tool" and cause.name:
            yield Finding(
                "heavy tool",
                charge.dollars / 2,
                f"The results of {cause.name} cost {in_dollars(charge.dollars)}, as each later request pays for them "
                "again. The saving is for results of half the size.",
                f"Ask {cause.name} for less: a range of lines, a narrower search, or output that is filtered first. "
                "`submetrics why --session ID` shows the largest results.",
            )


def _long_conversation(evidence: Evidence, charges: Charges, opening_tokens: int | None) -> Iterator[Finding]:
    earlier = charges.get(Cause("earlier"))
    if not earlier or not opening_tokens or earlier.dollars <= DOMINANT * _dollars(charges):
        return
    added = 0.0
    for (model, when), requests in evidence.turns.values():  # a fork writes its opening once, and then reads it
        opening = Usage(
            model, cache_write_tokens=opening_tokens, cache_read_tokens=opening_tokens * max(0, requests - 1)
        )
        added += evidence.prices.of([opening], when).dollars
    yield Finding(
        "long conversation",
        earlier.dollars - added,
        f"Its runs paid {in_dollars(earlier.dollars)} for what the conversation already held. "
        f"Starting afresh with {opening_tokens:,} tokens would cost {in_dollars(added)}.",
        "Put `context: fork` in the header of its SKILL.md, if it does not need the conversation.",
    )


def _wasted_work(evidence: Evidence) -> Iterator[Finding]:
    if evidence.wasted:
        named = "; ".join(evidence.most_wasted())
        yield Finding(
            "wasted work",
            sum(dollars for dollars, _ in evidence.wasted),
            f"{counted(len(evidence.wasted), 'call')} failed or did not finish. The most expensive: {named}.",
            "Look at what stopped them. `submetrics call ID` shows one, with the path of its transcript.",
        )
