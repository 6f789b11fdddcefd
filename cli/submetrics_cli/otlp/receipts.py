"""Which spans an endpoint has accepted, or has refused for good."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import platformdirs

from submetrics_collector.log.logfile import lock
from submetrics_ledger.errors import UserError

LOCK_WAIT_S = 5


class Receipt(NamedTuple):
    span_id: int
    call: int  # the id of the call's first span
    counts: dict[str, float]


class Receipts:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE IF NOT EXISTS spans (call, id, counts, PRIMARY KEY (call, id)) WITHOUT ROWID")

    def of(self, call: int) -> dict[int, dict[str, float]]:
        """The counts of each of its spans that need not be sent again, by the span's id."""
        rows = self._database.execute("SELECT id, counts FROM spans WHERE call = ?", (call.to_bytes(8),))
        return {int.from_bytes(span_id): json.loads(counts) for span_id, counts in rows}

    def note(self, receipts: Iterable[Receipt]) -> None:
        """A repeat changes no counts, as a backend may drop it."""
        rows = ((call.to_bytes(8), span_id.to_bytes(8), json.dumps(counts)) for span_id, call, counts in receipts)
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO spans (call, id, counts) VALUES (?, ?, ?)", rows)


@contextmanager
def receipts_of(endpoint: str, *, are_needed: bool) -> Iterator[Receipts]:
    """One export at a time holds them. Where they are not needed, it can do without."""
    name = hashlib.sha256(os.fsencode(endpoint)).hexdigest()[:16]
    path = platformdirs.user_state_path("submetrics") / "sent" / f"{name}.sqlite"
    try:
        held = lock(f"{path}.lock", time.monotonic() + LOCK_WAIT_S)
    except OSError:
        if are_needed:
            raise
        yield Receipts(sqlite3.connect(":memory:"))
        return
    try:
        with held, closing(sqlite3.connect(path)) as database:
            yield Receipts(database)
    except sqlite3.Error as error:
        raise UserError(f"cannot use {path}, the list of what was sent: {error}. Delete it to start again.") from None
