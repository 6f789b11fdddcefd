"""The table of calls: where the lines of each are, and what reports filter, group and sum."""

import itertools
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from ..calls import Call, call_of
from ..copies import Found, key_of, sort_out
from ..prices import Prices
from ..summary import COUNTS, counts_of, local_day
from .logs import Logs, Progress, no_progress

BATCH = 900  # old releases of SQLite take 999 arguments
# An update that breaks off leaves a database that does not match its manifest, so it needs no journal.
PRAGMAS = (
    "journal_mode = OFF",
    "temp_store = MEMORY",
    "threads = 2",
    "cache_size = -20000",
    "locking_mode = EXCLUSIVE",
)
LABELS = ("ended", "session", "project", "skill", "tag", "model", "model_id", "subagent_type", "unpriced_model")
COLUMNS = (
    "key",
    "log",  # its number in `Logs`
    "offset",  # of the first part
    "later_offsets",
    "is_copy",  # it does not count, but may once its log has grown
    "is_shell",  # written by the shell plugin
    "is_split",  # its log lacks an earlier part
    "is_whole",  # priced in full
    "is_mixed",  # it ran on several models
    "first_spent",  # the time of its first piece
    "last_spent",
    "dollars",  # as text, because SQLite would round a number that it joins to others
    *LABELS,
    *COUNTS,
)
# These are quicker to build at once than row by row.
LATE_INDEXES = (
    f"by_skill ON calls (is_copy, skill, is_whole, dollars, {', '.join(COUNTS)})",  # covers the usual summary
    "by_time ON calls (is_copy, last_spent)",
    "by_session ON calls (is_copy, session)",
    "of_shell_plugin ON calls (session, log) WHERE is_shell",
    "of_split_calls ON calls (log) WHERE is_split",
)
_labels_of = attrgetter(*LABELS)


class Row(NamedTuple):
    rowid: int
    log: int
    offset: int
    later_offsets: str
    is_copy: int


class Table:
    def __init__(self, logs: Logs, prices: Prices) -> None:
        self.database = sqlite3.connect(":memory:")
        self.logs = logs
        self.prices = prices
        self.on_damage: Callable[[], object] = tuple

    def connect(self, path: str) -> None:
        self.database.close()
        self.database = sqlite3.connect(path, timeout=0)
        for pragma in PRAGMAS:
            self.database.execute(f"PRAGMA {pragma}")
        self.database.create_function("place", 1, lambda number: self.logs.places[number], deterministic=True)
        self.database.create_function("local_day", 1, local_day)  # not stored, so a change of time zone costs nothing

    def build_in_memory(self, progress: Progress = no_progress) -> None:
        self.connect(":memory:")
        self.logs.go_on_from({})
        self.add(self.logs.new_lines(progress))

    def select(self, query: str, arguments: Sequence[object] = ()) -> list[Any]:
        try:
            return self.database.execute(query, arguments).fetchall()
        except sqlite3.DatabaseError:  # a bad block, which no time stamp shows
            self.on_damage()
            self.build_in_memory()
            return self.database.execute(query, arguments).fetchall()

    def add(self, new_lines: Iterator[Found]) -> None:
        """A call that gains a line is worked out again from all its lines."""
        with self.database:
            self.database.execute(f"CREATE TABLE IF NOT EXISTS calls ({', '.join(COLUMNS)})")
            self.database.execute("CREATE INDEX IF NOT EXISTS by_key ON calls (key)")
            while batch := list(itertools.islice(new_lines, BATCH)):
                by_key = defaultdict(list)
                for found in batch:
                    by_key[key_of(found.line)].append(found)
                self._take_out_earlier_lines(by_key)
                rows = [row for key, found in by_key.items() for row in self._rows(key, found)]
                self.database.executemany(f"INSERT INTO calls VALUES ({marks(COLUMNS)})", rows)
            for index in LATE_INDEXES:
                self.database.execute(f"CREATE INDEX IF NOT EXISTS {index}")

    def _take_out_earlier_lines(self, by_key: dict[str, list[Found]]) -> None:
        query = (
            f"SELECT key, rowid, log, offset, later_offsets, is_copy FROM calls WHERE key IN ({marks(list(by_key))})"
        )
        rows = defaultdict(list)
        for key, *row in self.database.execute(query, list(by_key)):
            rows[key].append(Row(*row))
        for key, earlier in rows.items():
            grown = {self.logs.numbers[found.log] for found in by_key[key]}
            counted = {row.log for row in earlier if not row.is_copy}
            for row in earlier:
                if row.log in grown | counted or grown & counted:  # any other copy loses again, as it did before
                    by_key[key] += self.logs.found_at(row.log, offsets_in(row.offset, row.later_offsets))
                    self.database.execute("DELETE FROM calls WHERE rowid = ?", (row.rowid,))

    def _rows(self, key: str, found: list[Found]) -> Iterator[tuple[object, ...]]:
        if len(found) > 1:  # two ways to read a call can share a line
            found = sorted({(each.log, each.offset): each for each in found}.values())
        for is_copy, calls in enumerate(sort_out(found)):
            for parts in calls:
                call = call_of([part.line for part in parts], self.prices)
                later = " ".join([str(part.offset) for part in parts[1:]])
                place = self.logs.numbers[parts[0].log], parts[0].offset, later
                flags = is_copy, int(not call.agent_id), int(call.part > len(parts)), int(call.spent.is_whole)
                dollars = msgspec.json.encode(call.dollars).decode()
                yield key, *place, *flags, *_spread(call), dollars, *_labels_of(call), *counts_of(call)


def _spread(call: Call) -> tuple[int, float, float]:
    if not call.pieces:
        return 0, call.ended, call.ended
    times = [call.ended, *(piece.ended for piece in call.pieces)]
    models = {(call.model, call.model_id), *((piece.model, piece.model_id) for piece in call.pieces)}
    return int(len(models) > 1), min(times), max(times)


def offsets_in(offset: int, later_offsets: str) -> list[int]:
    return [offset, *map(int, later_offsets.split())]


def marks(arguments: Sequence[object]) -> str:
    return ", ".join("?" * len(arguments))
