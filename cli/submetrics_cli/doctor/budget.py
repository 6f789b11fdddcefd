"""Checks of the config, and of whether its budget can work."""

import os
import time
import tomllib
from collections.abc import Iterator

from submetrics_client import __version__, connection
from submetrics_collector import files
from submetrics_collector.log.places import Places
from submetrics_ledger import config
from submetrics_ledger.errors import UserError
from submetrics_ledger.filters import Filters
from submetrics_ledger.index import store
from submetrics_ledger.index.query import Query
from submetrics_ledger.price_keys import unmatched_keys
from submetrics_ledger.prices import Prices
from submetrics_ledger.rates import rates_of
from submetrics_ledger.scopes import Scope, with_main_logs
from submetrics_ledger.words import counted

from ..installation import START_DAEMON
from ..top.source import picture
from .finding import RECENT_S, Finding


def findings(places: Places) -> Iterator[Finding]:
    try:
        settings = config.load()
    except UserError as error:
        fix = "Fix the file. Until then the daemon keeps its last good settings, and bad rates stop reports."
        yield Finding("config", "problem", str(error), fix)
        return
    with store.opened(_readable_logs(places), Prices(settings)) as table:
        unmatched = list(unmatched_keys(Query(table)))
        unpriced = (
            Query(table, scope=Scope(settings.budget.scope))
            .filtered(Filters(since=time.time() - RECENT_S))
            .unpriced_tokens_by_model()
        )
    yield from [Finding("config", "problem", each, "Fix that name.") for each in unmatched] or [_soundness(settings)]
    budget = settings.budget
    if budget.is_set:
        yield _enforcement(places, budget)
    elif _budget_keys():
        message = f'action is "{budget.action}", but no limit is set, so nothing is limited'
        yield Finding("budget", "warning", message, f"Add a limit, such as session_usd = 20, to {config.path()}.")
    if any(key.endswith("_usd") for key in budget.limits()) and (
        models := sorted(filter(None, {*unpriced, *_unpriced_now(places)}))
    ):
        message = (
            f"it counts {counted(len(models), 'model')} with no rate at the highest rates: {', '.join(models[:5])}"
        )
        yield Finding("budget", "warning", message, f'Add their rates to {config.path()}, under [prices."MODEL"].')


def _soundness(settings: config.Config) -> Finding:
    if unread := [each for each in config.places() if each.exists() and not each.samefile(config.path())]:
        return Finding("config", "warning", f"{unread[0]} is ignored", f"Move its settings to {config.path()}.")
    for model, price in settings.prices.items():
        if price.like and rates_of(settings.prices, price.like, None, None, 0, time.time()).are_all_unknown:
            message = f"{model} is priced like {price.like}, which has no rates"
            return Finding("config", "problem", message, f"Fix `like` in {config.path()}.")
    return Finding(
        "config",
        "ok",
        f"{config.path()} {'is valid' if config.path().exists() else 'does not exist, which is fine'}",
    )


def _budget_keys() -> list[str]:
    """Also those that are set to their default."""
    return list(tomllib.loads(files.read(str(config.path())).decode("utf-8-sig")).get("budget", ()))


def _enforcement(places: Places, budget: config.Budget) -> Finding:
    limits = ", ".join(f"{key} = {limit:g}" for key, limit in budget.limits().items())
    said = f'{limits}, with action = "{budget.action}" and scope = "{budget.scope}"'
    reply = connection.ask(places.log, {"op": "ping"}, 2)
    if not reply:
        return Finding("budget", "warning", f"no daemon answers, so nothing is limited: {said}", START_DAEMON)
    if reply.get("config") != str(config.path()):
        message = f"it is set in {config.path()}, but the daemon reads {reply.get('config', 'no config')}"
        return Finding("budget", "warning", message, START_DAEMON)
    if reply.get("version") != __version__:
        return Finding("budget", "warning", f"a daemon of another release may not apply it: {said}", START_DAEMON)
    return Finding("budget", "ok", f"the daemon applies {said}")


def _readable_logs(places: Places) -> list[str]:
    """Another check reports the rest."""
    return [log for log in with_main_logs([places.log]) if os.path.isfile(log) and os.access(log, os.R_OK)]


def _unpriced_now(places: Places) -> set[str | None]:
    try:
        return {call.unpriced_model for session in picture(places).sessions for call in session.subagents}
    except UserError:  # no daemon
        return set()
