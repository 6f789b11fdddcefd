"""The calls that a command was asked about."""

import atexit
import gc
import os
from dataclasses import dataclass

import click

from submetrics_client.places import Places
from submetrics_ledger import config
from submetrics_ledger.calls import Call, Ledger
from submetrics_ledger.errors import UserError
from submetrics_ledger.filters import Filters
from submetrics_ledger.prices import Prices

from ..terminal import counted, printable

NEXT_STEP = (
    "`submetrics backfill` logs the last 30 days, `submetrics doctor` checks the set-up, "
    "and `submetrics demo` shows made-up work."
)


@dataclass
class Selection:
    ledger: Ledger
    calls: list[Call]
    prices: Prices

    @property
    def why_empty(self) -> str:
        if self.ledger.calls:
            return f"None of the {counted(len(self.ledger.calls), 'logged call')} matches the filters."
        return f"No calls are logged yet. {NEXT_STEP}"


def select(named: list[str], filters: Filters, settings: config.Config | None = None) -> Selection:
    """Read the logs, and name on standard error what could not be read."""
    # A report is short-lived. Looking for cycles, as it runs and as it exits, would take a sixth of its time.
    gc.disable()
    atexit.register(gc.freeze)
    prices = Prices(settings or config.load())
    ledger = Ledger(_logs(named), prices)
    if skipped := ledger.skipped.count:
        click.echo(f"Skipped {counted(skipped, 'damaged line')}:", err=True)
        for cause in ledger.skipped.named:
            click.echo(f"  {printable(cause)}", err=True)
        if skipped > len(ledger.skipped.named):
            click.echo(f"  and {skipped - len(ledger.skipped.named):,} more", err=True)
    return Selection(ledger, filters.apply(ledger.calls), prices)


def _logs(named: list[str]) -> list[str]:
    for path in named:
        if not os.path.exists(path):
            raise UserError(f"there is no log at {path}. Check the path. {NEXT_STEP}")
    return named or list(filter(os.path.exists, [Places().log]))
