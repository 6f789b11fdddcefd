"""The calls that a command was asked about."""

import atexit
import gc
import os
from dataclasses import dataclass

import click

from submetrics_client.places import Places
from submetrics_ledger import config, folders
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
    logs = _logs(named)
    found_in_folders = set(logs) - set(named) if named else set()
    ledger = Ledger(logs, prices, optional=found_in_folders)
    _warn_of_doubts(ledger)
    return Selection(ledger, filters.apply(ledger.calls), prices)


def _warn_of_doubts(ledger: Ledger) -> None:
    if (skipped := ledger.skipped).count:
        more = [f"and {skipped.unnamed:,} more"] if skipped.unnamed else []
        _warn(f"Skipped {counted(skipped.count, 'damaged line')}:", *skipped.named, *more)
    if ledger.split_logs:
        advice = "Some calls may count too little. Join with `cat` the log that these were split from:"
        _warn(advice, *sorted(ledger.split_logs)[:5])
    if len(ledger.sources) > 1 and (doubled := ledger.doubled_sessions()):
        _warn(
            f"{counted(len(doubled), 'session')} may count twice, by the shell plugin's lines in one log and ours in "
            "another. Read the old log with --until and the corrected one with --since, one at a time."
        )


def _logs(named: list[str]) -> list[str]:
    logs = []
    for path in named:
        if not os.path.exists(path):
            raise UserError(f"there is no log at {path}. Check the path. {NEXT_STEP}")
        logs += _logs_in(path) if os.path.isdir(path) else [path]
    return logs or list(filter(os.path.exists, [Places().log]))


def _logs_in(folder: str) -> list[str]:
    logs, others = folders.contents(folder)
    if others:
        _warn(f"Left out {counted(len(others), 'file')} whose name does not end in .jsonl, such as:", *others[:5])
    if not logs:
        raise UserError(f"the folder {folder} holds no log. A log's name ends in .jsonl.")
    return logs


def _warn(heading: str, *items: str) -> None:
    click.echo("\n  ".join((heading, *map(printable, items))), err=True)
