"""Keeping an index in the user's cache folder, and doing without one there whenever that fails."""

import hashlib
import importlib.util
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

import msgspec
import platformdirs

from submetrics_client import __version__
from submetrics_collector import cache, files
from submetrics_collector.log import logfile

from ..prices import Prices, Tariff
from ..rates import Rates
from .logs import Logs, Progress, Seen, no_progress, stat_of
from .table import Table

LOCK_WAIT_S = 2.0
UNUSED_S = 30 * 24 * 3600
RATES_KEPT = 500


class Manifest(msgspec.Struct):
    """What a database was made from. It is written last, and vouches for the database as it then was."""

    named: list[str] = []
    recipe: str = ""
    database: list[int] = []
    logs: dict[str, Seen] = {}
    rates: list[tuple[Tariff, Rates]] = []


def folder() -> str:
    return str(platformdirs.user_cache_path("submetrics") / "indexes")


@contextmanager
def in_memory(paths: Sequence[str], prices: Prices) -> Iterator[Table]:
    """For small logs that are read once."""
    with closing(Logs(paths)) as logs:
        table = Table(logs, prices)
        table.build_in_memory()
        with closing(table.database):
            yield table


@contextmanager
def opened(
    paths: Sequence[str], prices: Prices, named: Sequence[str] = (), progress: Progress = no_progress
) -> Iterator[Table]:
    """The table for these logs, up to date. `named` are the files and folders in which they were found."""
    named = [os.path.abspath(path) for path in named or paths]
    home = f"{folder()}/{hashlib.sha256(os.fsencode(chr(0).join([*named, *'@' * bool(prices.at)]))).hexdigest()[:16]}"
    with ExitStack() as stack:
        table, is_stored = Table(stack.enter_context(closing(Logs(paths))), prices), False
        if paths and all(map(os.path.isfile, paths)):
            with suppress(OSError, sqlite3.Error):  # if the fault is a log's, it comes up again below
                stack.enter_context(logfile.lock(f"{home}/lock", time.monotonic() + LOCK_WAIT_S))
                _update(home, named, table, progress)
                is_stored = True
        stack.callback(lambda: table.database.close())  # noqa: PLW0108
        if not is_stored:
            table.build_in_memory(progress)
        yield table


def _update(home: str, named: list[str], table: Table, progress: Progress) -> None:
    path, logs, prices = f"{home}/calls.sqlite", table.logs, table.prices
    os.utime(f"{home}/lock")
    _remove_stale_indexes()
    manifest, recipe = _manifest(home), _recipe(prices)
    files.remove(f"{home}/manifest")
    is_sound = manifest.recipe == recipe and os.path.exists(path) and manifest.database == stat_of(path)
    if is_sound:
        prices.known |= manifest.rates
    if not logs.go_on_from(manifest.logs if is_sound else {}) or not is_sound:
        files.replace(path, b"")
    table.connect(path)
    table.add(logs.new_lines(progress))
    latest_rates = sorted(prices.known.items(), key=lambda known: known[0][-1])[-RATES_KEPT:]
    cache.save(f"{home}/manifest", msgspec.to_builtins(Manifest(named, recipe, stat_of(path), logs.seen, latest_rates)))
    table.on_damage = lambda: files.remove(f"{home}/manifest")


def _manifest(home: str) -> Manifest:
    try:
        return msgspec.convert(cache.load(f"{home}/manifest"), Manifest)
    except msgspec.ValidationError:  # of another release
        return Manifest()


def _recipe(prices: Prices) -> str:
    """All but the logs that decides what the table holds. Importing the price table for its version would be slow."""
    specs = map(importlib.util.find_spec, ("genai_prices", "submetrics_ledger", __package__))
    folders = [folder for spec in specs if spec for folder in spec.submodule_search_locations or ()]
    code = [stat_of(entry.path) for folder in folders for entry in os.scandir(folder) if entry.is_file()]
    return hashlib.sha256(msgspec.json.encode([__version__, prices.own, prices.at, sorted(code)])).hexdigest()


def _remove_stale_indexes() -> None:
    for home in (f"{folder()}/{name}" for name in files.names(folder())):
        named = _manifest(home).named
        if (
            not named
            or not all(map(os.path.exists, named))
            or time.time() - files.stat(f"{home}/lock").changed > UNUSED_S
        ):
            with suppress(OSError), logfile.lock(f"{home}/lock", 0):  # one that is in use stays
                shutil.rmtree(home)
