"""The words of the status line."""

from __future__ import annotations

import time

from submetrics_client import connection
from submetrics_client.environment import log_path, surroundings
from submetrics_collector import values
from submetrics_collector.claude.layout import SessionFiles
from submetrics_collector.context import Context
from submetrics_collector.log.breakdown import columns_of
from submetrics_collector.log.places import Places
from submetrics_ledger.limits import Limit, Spend, limits_on, run_of
from submetrics_ledger.pricing import MILLION, price
from submetrics_ledger.words import in_dollars, in_points, marked

from . import outlook
from .card import card_for, tariff_of
from .work import work_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from submetrics_collector.values import Json

READING_S = 2.0
DAEMON_WAIT_S = 0.2
MOST_NAMED = 30  # characters of a skill's name
MISTAKE = "config.toml has a mistake. Try `submetrics doctor`"
LIMIT_NAMES = {"session_usd": "", "day_usd": " today", "run_usd": " for this run"}


class Priced(Spend):
    is_short = False
    has_unpriced = False
    is_in_pane = False  # then Claude Code's total leaves it out


def line_for(status: Json) -> str:
    places, session_id = Places(log_path()), values.text(status.get("session_id")) or "unknown"
    found = SessionFiles(session_id, values.text(status.get("transcript_path")))
    work = work_of(found, Context(**surroundings(), deadline=time.monotonic() + READING_S), places.session(session_id))
    members = [each for parts in work["members"].values() for each in parts]
    members.sort(key=lambda each: (each["began"], bool(each["agent_id"])))
    run = _current_run(members)
    windows = outlook.windows_for(status, places.samples)
    of_main = [entry for each in members if not each["agent_id"] for entry in each["usage"]]
    cache = outlook.expiring_cache(status, of_main[-1] if of_main else {})
    tariffs = {tariff_of(entry) for each in members for entry in each["usage"]} | ({cache.tariff} if cache else set())
    five_hour = windows.get("five_hour") if run else None
    card = card_for(places, tariffs, run, len(five_hour.levels) if five_hour else 0)
    if not card or card["has_own_rates"] is None:
        return " · ".join((*outlook.on_limits(windows), f"submetrics: {MISTAKE if card else 'no rates yet'}"))
    spends = [_priced(each, card["rates"]) for each in members]
    # Claude Code's total also has the side requests, but it knows only its own rates, and a fork inherits it.
    theirs = (
        None if card["has_own_rates"] or work["is_fork"] else values.mapping(status.get("cost")).get("total_cost_usd")
    )
    budget = [MISTAKE] if card["budget"] is None else _budget(places, session_id, spends, run, card["budget"])
    if run and five_hour and card["points_per_usd"]:
        work_in_words = _points(spends, run, card["points_per_usd"]), _session(spends, theirs)
    else:
        work_in_words = _session(spends, theirs), _run(spends, run, card)
    pieces = *outlook.on_limits(windows), *work_in_words, *budget, cache.words(card["rates"]) if cache else ""
    return " · ".join(filter(None, pieces))


def _current_run(members: list[Json]) -> Json | None:
    """The first work of the run that has the latest work for a skill, if that is of the latest prompt or still runs."""
    current = (
        each for each in reversed(members) if each["prompt_id"] == members[-1]["prompt_id"] or each["is_running"]
    )
    latest = next((each for each in current if each["skill"]), None)
    if not latest:
        return None
    spends = [Spend(**each) for each in members]
    own = spends[members.index(latest)]
    firsts = {each["skill"]: each for each in reversed(members) if each["skill"] and each["prompt_id"] == own.prompt_id}
    callers = (each for skill, each in firsts.items() if own in run_of(skill, own.prompt_id, spends))
    return min(callers, key=lambda each: each["began"])


def _priced(member: Json, rates: dict[object, list[list[float | None]]]) -> Priced:
    spend = Priced(**member)
    for entry in member["usage"]:
        counts = (*columns_of(entry), entry["web_searches"] * MILLION)
        known, highest = rates.get(tariff_of(entry)) or [[None] * len(counts)] * 2
        dollars, unpriced = price(counts, known)
        spend.dollars += dollars
        spend.assumed += price(counts, highest)[0] - dollars
        spend.has_unpriced |= bool(unpriced)
    return spend


def _cost(spends: list[Priced]) -> str:
    dollars, has_unpriced = sum(each.dollars for each in spends), any(each.has_unpriced for each in spends)
    is_short = any(each.is_short for each in spends)
    return marked(dollars if dollars or not has_unpriced else None, is_too_low=is_short, has_unpriced=has_unpriced)


def _session(spends: list[Priced], theirs: object) -> str:
    total, words = sum(each.dollars for each in spends), _cost(spends)
    is_priced = not any(each.has_unpriced for each in spends)
    in_panes = sum(each.dollars for each in spends if each.is_in_pane)
    if isinstance(theirs, (int, float)) and total - in_panes <= theirs < values.MAX_COUNT and is_priced:
        total, words = theirs + in_panes, in_dollars(theirs + in_panes)
    if not (subagents := [each for each in spends if each.agent_id]):
        return words
    share = f", {sum(each.dollars for each in subagents) / total:.0%}" if total and is_priced else ""
    return f"{words} (subagents {_cost(subagents)}{share})"


def _run(spends: list[Priced], run: Json | None, card: Json) -> str:
    if not run:
        return ""
    cost, usual = _cost(run_of(run["skill"], run["prompt_id"], spends)), card["usual"].get(run["skill"])
    return f"{run['skill'][:MOST_NAMED]} {cost}" + ("" if usual is None else f" (usually {usual})")


def _points(spends: list[Priced], run: Json, rate: float) -> str:
    points = rate * sum(each.dollars for each in run_of(run["skill"], run["prompt_id"], spends))
    return f"{run['skill'][:MOST_NAMED]} {in_points(points)} points"


def _budget(places: Places, session: str, spends: list[Priced], run: Json | None, budget: Json) -> Iterator[str]:
    """The limit that has least left. The daemon's figures are the ones that count."""
    work = {"skill": run["skill"], "prompt_id": run["prompt_id"]} if run else {}
    reply = connection.ask(places.log, {"op": "budget", "session": session, **work}, DAEMON_WAIT_S)
    if reply.get("ok"):
        limits, calls = [Limit(**each) for each in reply["limits"]], reply["calls"]
    else:
        limits, calls = limits_on(Spend(**work), budget, spends, None), sum(bool(each.agent_id) for each in spends)
    if limits:
        limit = min(limits, key=lambda each: each.allowed - each.spent)
        amount, of = in_dollars(abs(limit.allowed - limit.spent)), in_dollars(limit.allowed) + LIMIT_NAMES[limit.key]
        words = f"{amount} over the limit of {of}" if limit.is_reached else f"{amount} left of {of}"
        yield words + " (unpriced at the highest rates)" * bool(limit.assumed)
    if budget.get("session_calls") is not None:
        yield f"{calls:,} of {budget['session_calls']:,} calls"
    if budget and not reply.get("ok"):
        yield "budget off: no daemon"
