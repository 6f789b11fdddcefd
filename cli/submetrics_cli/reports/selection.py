"""The calls that a command was asked about."""

import atexit
import gc
import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import click

from submetrics_client.log.places import Places, main_log_of
from submetrics_ledger import config, folders
from submetrics_ledger.call import Call
from submetrics_ledger.errors import UserError
from submetrics_ledger.filters import Filters
from submetrics_ledger.index import store
from submetrics_ledger.index.query import Query
from submetrics_ledger.price_keys import unmatched_keys
from submetrics_ledger.prices import Prices
from submetrics_ledger.scan import Skipped, skipped_in
from submetrics_ledger.scopes import Scope, existing_logs, is_main_log
from submetrics_ledger.words import counted

from ..terminal import printable, progress
from .cells import short_names
from .nothing import NEXT_STEP, why_empty

WORTH_A_BAR_BYTES = 10_000_000


@dataclass
class Selection:
    logged: Query  # every call
    chosen: Query  # those that the filters pick
    logs: list[str]
    skipped: Skipped

    @property
    def scope(self) -> Scope:
        return self.chosen.scope

    @cached_property
    def has_several_logs(self) -> bool:
        return sum(not is_main_log(path) for path in self.logs) > 1

    def who(self, calls: Iterable[Call]) -> str | None:
        """Their person, or else their file where there are several."""
        files = self._short_names if self.has_several_logs else {}
        return ", ".join(sorted({call.person or files.get(call.source) or "" for call in calls} - {""})) or None

    @cached_property
    def _short_names(self) -> dict[str | None, str | None]:
        """A main log goes by the name of its log."""
        names = short_names(self.logs)
        return names | {main_log_of(path): names[path] for path in self.logs}

    @property
    def why_empty(self) -> str:
        return why_empty(self.logged, self.chosen)


def select(named: list[str], filters: Filters, scope: Scope, prices: Prices | None = None) -> Selection:
    """Bring the logs' index up to date, and name on standard error what could not be read."""
    # A report is short-lived. Looking for cycles, as it runs and as it exits, would take a sixth of its time.
    gc.disable()
    atexit.register(gc.freeze)
    prices, logs = prices or Prices(_rates()), _logs(named)
    index = store.opened(
        logs, prices, named, lambda size: progress("Indexing", size) if size > WORTH_A_BAR_BYTES else nullcontext(id)
    )
    table = click.get_current_context().with_resource(index)
    found_for_us = set(logs) - set(named or [Places().log])
    skipped = skipped_in(table.logs.scans(), optional=found_for_us)
    logged = Query(table)
    selection = Selection(logged, logged.filtered(filters).in_scope(scope), logs, skipped)
    _warn_of_doubts(selection)
    return selection


def _rates() -> config.Config:
    try:
        return config.load()
    except UserError as error:
        rates = config.load(ignoring="budget")
        _warn(printable(f"{error}. That is under [budget], which reports do not use."))
        return rates


def _warn_of_doubts(selection: Selection) -> None:
    if (skipped := selection.skipped).count:
        more = [f"and {skipped.unnamed:,} more"] if skipped.unnamed else []
        _warn(f"Skipped {counted(skipped.count, 'damaged line')}:", *skipped.named, *more)
    for sentence in unmatched_keys(selection.logged):
        _warn(printable(sentence))
    if selection.has_several_logs and (split := selection.logged.split_logs()):
        _warn(
            "Some calls may count too little. These logs hold later parts that fit no earlier ones:",
            *split[:5],
        )


def _logs(named: list[str]) -> list[str]:
    logs = []
    for path in named:
        if not existing_logs([path]):
            raise UserError(f"there is no log at {path}. Check the path. {NEXT_STEP}")
        logs += _logs_in(path) if os.path.isdir(path) else [path]
    return existing_logs(logs or [Places().log])


def _logs_in(folder: str) -> list[str]:
    logs, others = folders.contents(folder)
    if others:
        _warn(f"Left out {counted(len(others), 'file')} whose name does not end in .jsonl, such as:", *others[:5])
    if not logs:
        raise UserError(f"the folder {folder} holds no log. A log's name ends in .jsonl.")
    return logs


def _warn(heading: str, *items: str) -> None:
    click.echo("\n  ".join((heading, *map(printable, items))), err=True)
