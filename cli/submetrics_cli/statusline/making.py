"""Making the status line's card, with the ledger."""

import marshal
import sys
import time
from typing import Any

from submetrics_client import __version__
from submetrics_collector import cache, files
from submetrics_collector.log.breakdown import COLUMNS
from submetrics_collector.log.places import Places
from submetrics_collector.log.windows import windows_in
from submetrics_ledger import config
from submetrics_ledger.errors import UserError
from submetrics_ledger.filters import Filters
from submetrics_ledger.index import store
from submetrics_ledger.index.query import Query
from submetrics_ledger.lines import Usage
from submetrics_ledger.plan_use import uses_of
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import RUNS_BEHIND_USUAL, cost_per_run, everyday, runs_of_one_skill
from submetrics_ledger.scopes import existing_logs

from ..open_work import open_calls

WINDOWS_BEHIND_RATE = 3
LOOK_BACK_S = 90 * 24 * 3600


def make_card(places: Places, earlier: dict[str, Any], tariffs: set[Any], run: dict[str, Any] | None) -> None:
    """`earlier` is the card in use, if there is one. Other sessions may need what it has."""
    now, path = time.time(), str(config.path())
    is_fresh = earlier["is_fresh"]
    usual = earlier["usual"] if is_fresh else {}
    if run:
        usual[run["skill"]] = earlier.get("usual", {}).get(run["skill"])
    card = {"version": __version__, "config": path, "config_changed": files.stat(path).changed, "usual": usual}
    card["made"] = earlier["made"] if is_fresh else now
    of_prices, of_budget = _config(ignoring="budget"), _config(ignoring="prices")
    card["budget"] = of_budget and (of_budget.budget.fields() if of_budget.budget.is_set else {})
    card["has_own_rates"] = of_prices and bool(of_prices.prices)
    prices = of_prices and Prices(of_prices)
    card["rates"] = {tariff: prices and _rates(prices, tariff, now) for tariff in {*tariffs, *earlier.get("rates", ())}}
    card |= {"samples": earlier["samples"], "points_per_usd": None}
    if prices and earlier["samples"]:
        card["points_per_usd"] = _points_per_usd(places, prices)
    cache.save(places.status_card, card)  # a large log may take long to index
    if run and prices:
        usual[run["skill"]] = _usual_cost(places, prices, run)
        cache.save(places.status_card, card)


def _config(ignoring: str) -> config.Config | None:
    """None for a mistake, which the card passes on."""
    try:
        return config.load(ignoring=ignoring)
    except UserError:
        return None


def _rates(prices: Prices, tariff: tuple[Any, ...], when: float) -> list[list[float | None]]:
    """For each of COLUMNS and for searches: as reports have them, and as a budget does."""
    every = prices.rates_for(Usage(*tariff), when), prices.highest_rates_for(Usage(*tariff), when)
    return [[getattr(rates, name) for name in (*COLUMNS, "web_search")] for rates in every]


def _points_per_usd(places: Places, prices: Prices) -> float | None:
    five_hour = [each for each in windows_in(places.samples) if each.kind == "five_hour"][-WINDOWS_BEHIND_RATE:]
    with store.opened(existing_logs([places.log]), prices) as table:
        uses = uses_of(five_hour, Query(table), open_calls(places, prices))
    return max(uses, key=lambda each: each.window.levels[-1].time).rate if uses else None


def _usual_cost(places: Places, prices: Prices, current: dict[str, Any]) -> str | None:
    """The cost per run of the skill's latest runs before this one."""
    with store.opened(existing_logs([places.log]), prices) as table:
        chosen = Query(table).filtered(Filters(since=time.time() - LOOK_BACK_S, skill=current["skill"]))
        runs = [run for run in everyday(runs_of_one_skill(chosen)) if run.members[0].prompt_id != current["prompt_id"]]
        cost = cost_per_run(runs[-RUNS_BEHIND_USUAL:])
        return str(cost) if cost and cost.usd is not None else None


if __name__ == "__main__":
    log, *rest = marshal.loads(files.read(sys.argv[1]))
    make_card(Places(log), *rest)
