"""The table of calls: where the lines of each are, and what reports filter, group and sum."""

import itertools
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

import msgspec

from ..calls import call_of
from ..copies import Found, key_of, sort_out
from ..prices import Prices
from ..summary import COUNTS, counts_of
from .logs import Logs

BATCH = 900  # old releases of SQLite take 999 arguments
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
    "dollars",  # as text, because SQLite would round a number that it joins to others
    *LABELS,
    *COUNTS,
)
# These are quicker to build at once than row by row.
LATE_INDEXES = (
    f"by_skill ON calls (is_copy, skill, is_whole, dollars, {', '.join(COUNTS)})",  # covers the usual summary
    "by_time ON calls (is_copy, ended)",
    "by_session ON calls (is_copy, session)",
    "of_shell_plugin ON calls (session, log) WHERE is_shell",
    "of_split_calls ON calls (log) WHERE is_split",
)
_labels_of = attrgetter(*LABELS)


class Table:
    def __init__(self, database: sqlite3.Connection, logs: Logs, prices: Prices) -> None:
        self.database = database
        self.logs = logs
        self.prices = prices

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
        query = f"SELECT rowid, key, log, offset, later_offsets FROM calls WHERE key IN ({marks(list(by_key))})"
        for rowid, key, number, offset, later in self.database.execute(query, list(by_key)).fetchall():
            by_key[key] += self.logs.found_at(number, offsets_in(offset, later))
            self.database.execute("DELETE FROM calls WHERE rowid = ?", (rowid,))

    def _rows(self, key: str, found: list[Found]) -> Iterator[tuple[object, ...]]:
        found.sort()
        for is_copy, calls in enumerate(sort_out(found)):
            for parts in calls:
                call = call_of([part.line for part in parts], self.prices)
                later = " ".join([str(part.offset) for part in parts[1:]])
                place = self.logs.numbers[parts[0].log], parts[0].offset, later
                flags = is_copy, int(not call.agent_id), int(call.part > len(parts)), int(call.spent.is_whole)
                dollars = msgspec.json.encode(call.dollars).decode()
                yield key, *place, *flags, dollars, *_labels_of(call), *counts_of(call)


def offsets_in(offset: int, later_offsets: str) -> list[int]:
    return [offset, *map(int, later_offsets.split())]


def marks(arguments: Sequence[object]) -> str:
    return ", ".join("?" * len(arguments))
