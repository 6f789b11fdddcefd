"""The table of calls: where the lines of each are, and what reports filter, group and sum."""

import itertools
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from ..call import Call, call_of
from ..copies import Found, key_of, sort_out
from ..lines import Line, encode
from ..prices import Prices
from ..side import Remainder, is_total, remainder_of
from ..summary import COUNTS, counts_of, local_period
from ..twins import twins_among
from .logs import Logs, Place, Progress, no_progress

# The kinds of the rows that no scope counts.
NO_SIDE, UNKNOWN_SIDE, LACKS_CALLS, TWIN = "no side", "unknown side", "lacks calls", "twin"
BATCH = 900  # old releases of SQLite take 999 arguments
# An update that breaks off leaves a database that does not match its manifest, so it needs no journal.
PRAGMAS = (
    "journal_mode = OFF",
    "temp_store = MEMORY",
    "threads = 2",
    "cache_size = -20000",
    "locking_mode = EXCLUSIVE",
)
LABELS = (
    "ended",
    "session",
    "project",
    "skill",
    "is_tagged",
    "model",
    "model_id",
    "subagent_type",
    "unpriced_model",
    "branch",
    "pr",
    "over_budget",
    "person",
    "status",
    "prompt_id",
)
COLUMNS = (
    "key",
    "log",  # its number in `Logs`
    "offset",  # of the first part
    "later_parts",  # the log and offset of each
    "side_line",  # for a total, the line that its remainder makes. It stands in for the line in the log
    "kind",
    "is_total",
    "is_copy",  # it does not count, but may once its log has grown
    "is_shell",  # written by the shell plugin
    "is_split",  # it lacks an earlier part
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
    f"by_skill ON calls (is_copy, kind, skill, is_whole, dollars, {', '.join(COUNTS)})",  # covers the usual summary
    "by_time ON calls (is_copy, last_spent)",
    "by_session ON calls (is_copy, session, kind, is_total)",
    "of_totals ON calls (session) WHERE is_total",
    "of_budget ON calls (session) WHERE over_budget",
    "of_shell_plugin ON calls (session) WHERE is_shell",
    "of_split_calls ON calls (log) WHERE is_split",
)
_labels_of = attrgetter(*LABELS)


class Row(NamedTuple):
    rowid: int
    log: int
    offset: int
    later_parts: str
    is_copy: int
    person: str | None
    is_plain: int  # one line of ours, and its call's first part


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
        self.database.create_function("period", 2, local_period)  # not stored, so the time zone may change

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
            sessions: set[str | None] = set()
            while batch := list(itertools.islice(new_lines, BATCH)):
                by_key = defaultdict(list)
                for found in batch:
                    by_key[key_of(found.line)].append(found)
                    sessions.add(found.line.session)
                self._take_out_earlier_lines(by_key)
                rows = [row for key, found in by_key.items() for row in self._rows(key, found)]
                self.database.executemany(f"INSERT INTO calls VALUES ({marks(COLUMNS)})", rows)
            for index in LATE_INDEXES:
                self.database.execute(f"CREATE INDEX IF NOT EXISTS {index}")
            for session in sessions:
                self._update_twins(session)
                self._update_remainders(session)

    def remainders(self, session: str | None) -> Iterator[tuple[int, Found, Remainder]]:
        """For each of a session's totals: its row, its line, and what is left of it."""
        calls = self._lines_of(session, f"kind != '{TWIN}'")
        lines = [[part.line for part in parts] for parts in calls.values()]
        for rowid, (first, *_) in calls.items():
            if first.line.session_total is not None:
                yield rowid, first, remainder_of(first.line, lines)

    def _lines_of(self, session: str | None, condition: str) -> dict[int, list[Found]]:
        """By row."""
        rows = self.database.execute(
            "SELECT rowid, log, offset, later_parts FROM calls INDEXED BY by_session "
            f"WHERE is_copy = 0 AND session IS ? AND {condition} ORDER BY place(log), offset",
            (session,),
        )
        return {rowid: self.logs.found_at(places_in(log, offset, later)) for rowid, log, offset, later in rows}

    def _has(self, session: str | None, condition: str) -> bool:
        query = f"SELECT 1 FROM calls WHERE {condition} AND session IS ?"
        return bool(self.database.execute(query, (session,)).fetchone())

    def _update_twins(self, session: str | None) -> None:
        if self._has(session, "is_shell") and self._has(session, "is_copy = 0 AND NOT is_shell"):
            calls = self._lines_of(session, f"kind IN ('subagent', '{TWIN}')")
            twins = twins_among([[part.line for part in parts] for parts in calls.values()])
            kinds = ((TWIN if place in twins else "subagent", rowid) for place, rowid in enumerate(calls))
            self.database.executemany("UPDATE calls SET kind = ? WHERE rowid = ?", kinds)

    def _update_remainders(self, session: str | None) -> None:
        for rowid, found, left in list(self.remainders(session)) if self._has(session, "is_total") else ():
            kind = "" if left.line else LACKS_CALLS if left.lacks_calls else UNKNOWN_SIDE
            row = self._row(key_of(found.line), [found], 0, left.line, kind)
            values = {name: value for name, value in zip(COLUMNS, row, strict=True) if name != "person"}
            update = f"UPDATE calls SET ({', '.join(values)}) = ({marks(list(values))}) WHERE rowid = ?"
            self.database.execute(update, (*values.values(), rowid))

    def _take_out_earlier_lines(self, by_key: dict[str, list[Found]]) -> None:
        columns = (
            "key, rowid, log, offset, later_parts, is_copy, person, NOT (is_shell OR is_split OR later_parts != '')"
        )
        query = f"SELECT {columns} FROM calls WHERE key IN ({marks(list(by_key))})"
        rows = defaultdict(list)
        for key, *row in self.database.execute(query, list(by_key)):
            rows[key].append(Row(*row))
        for key, earlier in rows.items():
            for row in self._that_may_matter(earlier, by_key[key]):
                by_key[key] += self.logs.found_at(places_in(row.log, row.offset, row.later_parts))
                self.database.execute("DELETE FROM calls WHERE rowid = ?", (row.rowid,))

    def _that_may_matter(self, rows: list[Row], new: list[Found]) -> list[Row]:
        """A call of one part may be in many exports. Its copies lose again, but one may give it its person."""
        grown = {self.logs.numbers[found.log] for found in new}
        counted = {row.log for row in rows if not row.is_copy}
        if grown & counted or not all(row.is_plain for row in rows) or any(found.line.part > 1 for found in new):
            return rows
        naming = {row.person: row.log for row in rows if row.is_copy and row.person}
        return [row for row in rows if row.log in {*grown, *counted, *naming.values()}]

    def _rows(self, key: str, found: list[Found]) -> Iterator[tuple[object, ...]]:
        if len(found) > 1:  # two ways to read a call can share a line
            found = sorted({(each.log, each.offset): each for each in found}.values())
        for is_copy, calls in enumerate(sort_out(found)):
            for parts in calls:
                yield self._row(key, parts, is_copy)

    def _row(
        self, key: str, parts: list[Found], is_copy: int, side: Line | None = None, kind: str = ""
    ) -> tuple[object, ...]:
        call = call_of([side] if side else [part.line for part in parts], self.prices)
        later = " ".join([f"{self.logs.numbers[part.log]} {part.offset}" for part in parts[1:]])
        place = self.logs.numbers[parts[0].log], parts[0].offset, later
        kind = kind or (NO_SIDE if is_total(call) and not call.usage else call.kind)
        of_totals = encode(side).decode() if side else "", kind, int(is_total(call))
        flags = (
            is_copy,
            int(not call.agent_id),
            int(call.part > len(parts) and not of_totals[-1]),
            int(call.spent.is_whole),
        )
        dollars = msgspec.json.encode(call.dollars).decode()
        return key, *place, *of_totals, *flags, *_spread(call), dollars, *_labels_of(call), *counts_of(call)


def _spread(call: Call) -> tuple[int, float, float]:
    if not call.pieces:
        return 0, call.ended, call.ended
    times = [call.ended, *(piece.ended for piece in call.pieces)]
    models = {(call.model, call.model_id), *((piece.model, piece.model_id) for piece in call.pieces)}
    return int(len(models) > 1), min(times), max(times)


def places_in(log: int, offset: int, later_parts: str) -> list[Place]:
    numbers = list(map(int, later_parts.split()))
    return [(log, offset), *zip(numbers[::2], numbers[1::2], strict=True)]


def marks(arguments: Sequence[object]) -> str:
    return ", ".join("?" * len(arguments))
