"""Opening the logs that a user names, with all that they should be warned of."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from . import config, folders
from .errors import UserError
from .index import store
from .index.logs import Progress, no_progress
from .index.query import Query
from .index.whole_log import split_logs
from .price_keys import unmatched_keys
from .prices import Prices
from .scan import skipped_in
from .scopes import existing_logs, is_main_log
from .words import counted

MOST_NAMED = 5
SPLIT_CALLS = "Some calls may count too little. These logs hold later parts that fit no earlier ones:"


class Doubt(NamedTuple):
    words: str
    details: Sequence[str] = ()


class Opened(NamedTuple):
    logged: Query  # every call
    logs: list[str]
    skipped_lines: int
    warnings: list[Doubt]

    @property
    def has_several_logs(self) -> bool:
        return sum(not is_main_log(path) for path in self.logs) > 1


@contextmanager
def opened(
    named: Sequence[str], own_log: str, prices: Prices | None = None, progress: Progress = no_progress
) -> Iterator[Opened]:
    """`named` are files and folders. Without any it is `own_log`, which need not exist yet."""
    warnings: list[Doubt] = []
    prices = prices or Prices(_rates(warnings))
    logs = existing_logs([log for path in named for log in _logs_in(path, warnings)] or [own_log])
    with store.opened(logs, prices, named, progress) as table:
        skipped = skipped_in(table.logs.scans(), optional=set(logs) - set(named or [own_log]))
        found = Opened(Query(table), logs, skipped.count, warnings)
        if skipped.count:
            more = [f"and {skipped.unnamed:,} more"] * bool(skipped.unnamed)
            warnings.append(Doubt(f"Skipped {counted(skipped.count, 'damaged line')}:", [*skipped.named, *more]))
        warnings += map(Doubt, unmatched_keys(found.logged))
        if found.has_several_logs and (split := split_logs(found.logged.table)):
            warnings.append(Doubt(SPLIT_CALLS, split[:MOST_NAMED]))
        yield found


def _rates(warnings: list[Doubt]) -> config.Config:
    try:
        return config.load()
    except UserError as error:
        warnings.append(Doubt(f"{error}. That is under [budget], which reports do not use."))
        return config.load(ignoring="budget")


def _logs_in(path: str, warnings: list[Doubt]) -> list[str]:
    if not existing_logs([path]):
        raise UserError(f"there is no log at {path}. Check the path.")
    if not os.path.isdir(path):
        return [path]
    logs, others = folders.contents(path)
    if not logs:
        raise UserError(f"the folder {path} holds no log. A log's name ends in .jsonl.")
    if others:
        words = f"Left out {counted(len(others), 'file')} whose name does not end in .jsonl, such as:"
        warnings.append(Doubt(words, others[:MOST_NAMED]))
    return logs
