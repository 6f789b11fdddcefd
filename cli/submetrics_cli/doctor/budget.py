"""Checks of the config, and of whether its budget can work."""

import time
from collections.abc import Iterator
from contextlib import suppress

from submetrics_client.hook import connection
from submetrics_client.log.places import Places
from submetrics_ledger import config
from submetrics_ledger.errors import UserError
from submetrics_ledger.filters import Filters
from submetrics_ledger.index import store
from submetrics_ledger.index.query import Query
from submetrics_ledger.prices import Prices
from submetrics_ledger.rates import rates_of
from submetrics_ledger.scopes import with_main_logs

from ..terminal import counted
from ..top.source import picture
from .finding import RECENT_S, Finding
from .setup import START_DAEMON


def findings(places: Places) -> Iterator[Finding]:
    try:
        settings = config.load()
    except UserError as error:
        fix = "Mend the file. Until then the daemon keeps that section as it last was. Bad rates stop reports."
        yield Finding("config", "problem", str(error), fix)
        return
    yield _soundness(settings)
    if settings.budget.is_set:
        yield _enforcement(places)
    if settings.budget.session_usd is not None and (models := _unpriced_models(places, Prices(settings))):
        message = f"unpriced tokens escape session_usd, from {counted(len(models), 'model')}: {', '.join(models[:5])}"
        yield Finding("budget", "warning", message, f'Add their rates to {config.path()}, under [prices."MODEL"].')


def _soundness(settings: config.Config) -> Finding:
    for model, price in settings.prices.items():
        if price.like and rates_of(settings.prices, price.like, None, None, 0, time.time()).are_all_unknown:
            message = f"{model} is priced like {price.like}, which has no rates"
            return Finding("config", "problem", message, f"Mend `like` in {config.path()}.")
    return Finding("config", "ok", f"{config.path()} {'is sound' if config.path().exists() else 'is not in use'}")


def _enforcement(places: Places) -> Finding:
    reply = connection.ask(places, {"op": "ping"}, 2)
    if not reply:
        return Finding("budget", "warning", "it is set, but no daemon answers, so nothing is limited", START_DAEMON)
    if reply.get("config") != str(config.path()):
        message = f"it is set in {config.path()}, but the daemon reads {reply.get('config', 'no config')}"
        return Finding("budget", "warning", message, f"Run `submetrics service install` again. {START_DAEMON}")
    return Finding("budget", "ok", "the daemon applies it")


def _unpriced_models(places: Places, prices: Prices) -> list[str]:
    """Of the last days' calls, and of those that run now."""
    models: set[str | None] = set()
    with (
        suppress(OSError, UserError),
        store.opened(with_main_logs([places.log]), prices) as table,
    ):  # other checks speak of faults
        models |= (
            Query(table, scope="subagents")
            .filtered(Filters(since=time.time() - RECENT_S))
            .unpriced_tokens_by_model()
            .keys()
        )
    with suppress(UserError):
        models |= {call.unpriced_model for session in picture(places).sessions for call in session.subagents}
    return sorted(filter(None, models))
