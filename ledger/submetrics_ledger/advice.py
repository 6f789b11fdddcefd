"""What to change, with a saving that is worked out from the very requests that were billed."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from submetrics_client.claude.messages import short_name
from submetrics_client.log.breakdown import MISS

from .call import Call
from .causes import Cause, Charges, charges_of, spending_of
from .cost import Cost
from .index.query import Query
from .lines import Usage
from .prices import Prices
from .rates import KNOWN_FORM
from .scopes import Scope
from .words import counted, in_dollars

MOST_FINDINGS = 3
SESSIONS_SAMPLED = 20
WORTH_SHOWING = 0.05  # of the cost
DOMINANT = 0.4  # a cause's share
MANY_CALLS, SHORT_CALL_REQUESTS = 5, 6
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


def advice_on(
    calls: Sequence[Call], charges: Charges, prices: Prices, opening_tokens: int | None = None
) -> list[Finding]:
    """Savings overlap, so they must not be added. `opening_tokens` is what a fork of the one skill would start with."""
    total = Cost.sum(call.spent for call in calls).dollars
    findings = [
        *_inherited_model(calls, prices),
        *(_expired_cache(calls, prices) if Cause(MISS, "pause") in charges else ()),
        *_large_opening(calls, prices),
        *_heavy_tool(charges),
        *_long_conversation(calls, charges, prices, opening_tokens, total),
        *_wasted_work(calls, prices),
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
    return min(filter(None, (call.start_context_tokens for call in firsts)), default=None)


def _inherited_model(calls: Sequence[Call], prices: Prices) -> Iterator[Finding]:
    heirs = [call for call in calls if call.model_inherited and call.model in CHEAPER and call.subagent_type != "fork"]
    if not heirs:
        return
    model = statistics.mode(call.model or "" for call in heirs)
    heirs, now, then = [call for call in heirs if call.model == model], 0.0, 0.0
    for used, when, _ in (each for call in heirs for each in spending_of(call) if short_name(each[0].model) == model):
        form = KNOWN_FORM.fullmatch(used.model or "")
        other = msgspec.structs.replace(used, model=(form["prefix"] if form else "") + CHEAPER[model], speed=None)
        was, would_be = prices.of([used], when), prices.of([other], when)
        if not was.unpriced_model and not would_be.unpriced_model:
            now, then = now + was.dollars, then + would_be.dollars
    alias, types = short_name(CHEAPER[model]), ", ".join(sorted({call.subagent_type or "?" for call in heirs})[:3])
    yield Finding(
        "inherited model",
        now - then,
        f"{counted(len(heirs), 'call')} named no model and ran on {model} for {in_dollars(now)}. "
        f"The same tokens on {alias} cost {in_dollars(then)}.",
        f"Put `model: {alias}` in the agent's file ({types}). For a built-in agent, have the skill ask for that model. "
        "Whether its work is good enough is yours to check.",
    )


def _expired_cache(calls: Sequence[Call], prices: Prices) -> Iterator[Finding]:
    for kind, (who, setting) in CACHE_SETTINGS.items():
        own = [call for call in calls if call.kind == kind]
        miss = charges_of((call for call in own if not _uses_long_cache(call)), prices).get(Cause(MISS, "pause"))
        if not miss:
            continue
        written = extra = 0.0
        for used, when, _ in (each for call in own for each in spending_of(call)):
            rates, short = prices.rates_for(used, when), used.cache_write_tokens - used.cache_write_1h_tokens
            if short:
                hour = rates.of("cache_write_1h")  # without that rate, nothing shows that it would pay
                surcharge = math.inf if hour is None else max(0, hour - rates.cache_write)
                written, extra = written + short, extra + short * surcharge / 1e6
        if extra == math.inf:
            continue
        extra *= max(0, 1 - miss.tokens / (written or 1))  # what missed would be read, and not written again
        yield Finding(
            "expired cache",
            miss.dollars - extra,
            f"After pauses of 5 to 60 minutes, {who} paid {in_dollars(miss.dollars)} to send the same tokens again. "
            f"Keeping them for an hour would add {in_dollars(extra)} to the other writes.",
            f'Set `"{setting}": "1h"` in Claude Code\'s settings.json. It applies to all work of {who}.',
        )


def _uses_long_cache(call: Call) -> bool:
    return any(used.cache_write_1h_tokens for used in call.usage or ())


def _large_opening(calls: Sequence[Call], prices: Prices) -> Iterator[Finding]:
    by_type = defaultdict(list)
    for call in calls:
        if call.kind == "subagent" and call.subagent_type and call.causes and call.requests <= SHORT_CALL_REQUESTS:
            by_type[call.subagent_type].append(call)
    for name, short in by_type.items():
        opening, cost = charges_of(short, prices)[Cause("opening")], Cost.sum(call.spent for call in short).dollars
        if len(short) >= MANY_CALLS and opening.dollars > DOMINANT * cost:
            yield Finding(
                "large opening",
                opening.dollars / 2,
                f"{counted(len(short), 'call')} of {name} made {SHORT_CALL_REQUESTS} requests or fewer, and "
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


def _long_conversation(
    calls: Sequence[Call], charges: Charges, prices: Prices, opening_tokens: int | None, total: float
) -> Iterator[Finding]:
    earlier = charges.get(Cause("earlier"))
    if not earlier or not opening_tokens or earlier.dollars <= DOMINANT * total:
        return
    runs = defaultdict(list)
    for call in calls:
        if call.kind == "main":
            runs[call.session, call.prompt_id].append(call)
    added = 0.0
    for run in runs.values():  # a fork writes its opening once, and reads it with each later request
        reads = opening_tokens * max(0, sum(call.requests for call in run) - 1)
        opening = Usage(run[0].model_id, cache_write_tokens=opening_tokens, cache_read_tokens=reads)
        added += prices.of([opening], run[0].ended).dollars
    yield Finding(
        "long conversation",
        earlier.dollars - added,
        f"Its runs paid {in_dollars(earlier.dollars)} for what the conversation already held. "
        f"Starting afresh with {opening_tokens:,} tokens would cost {in_dollars(added)}.",
        "Put `context: fork` in the header of its SKILL.md, if it does not need the conversation.",
    )


def _wasted_work(calls: Sequence[Call], prices: Prices) -> Iterator[Finding]:
    broken = [call for call in calls if call.kind == "subagent" and not _has_delivered(call, prices)]
    if broken:
        worst = sorted(broken, key=lambda call: -call.dollars)[:3]
        named = "; ".join(f"{call.agent_id} ({(call.description or call.status)[:40]})" for call in worst)
        yield Finding(
            "wasted work",
            Cost.sum(call.spent for call in broken).dollars,
            f"{counted(len(broken), 'call')} failed or did not finish. The most expensive: {named}.",
            "Look at what stopped them. `submetrics call ID` shows one, with the path of its transcript.",
        )


def _has_delivered(call: Call, prices: Prices) -> bool:
    """A teammate reports by message, and is often stopped in the middle of a later turn."""
    has_completed = any(part.status not in ("failed", "interrupted") for part in (*call.parts, *call.left_out))
    return has_completed or Cause("tool", "SendMessage") in charges_of([call], prices)
