"""The index's table, and keeping it in step with the logs."""

import itertools
import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec

from ..call import Call
from ..copies import Found, calls_and_copies, key_of
from ..lines import encode
from ..prices import Prices
from ..pull_requests import Mention, PullRequests
from ..search import is_found
from ..side import Remainder, is_total, remainder_of
from ..summary import COUNTS, local_period
from ..twins import twins_among
from .logs import Logs, Progress, no_progress
from .rows import LACKS_LINES, NO_SIDE, TWIN, UNKNOWN_SIDE, Held, Row, rows_of

BATCH = 900  # old releases of SQLite take 999 arguments
# An update that breaks off leaves a database that does not match its manifest, so it needs no journal.
PRAGMAS = (
    "journal_mode = OFF",
    "temp_store = MEMORY",
    "threads = 2",
    "cache_size = -20000",
    "locking_mode = EXCLUSIVE",
)
# These are quicker to build at once than row by row.
LATE_INDEXES = (
    # It covers the usual summary.
    f"by_skill ON pieces (is_copy, is_alone, kind, skill, log, offset, dollars, {', '.join(COUNTS)})",
    "by_time ON pieces (is_copy, is_alone, ended)",
    "by_session ON pieces (is_copy, session, kind, is_total, is_alone)",
    "of_totals ON pieces (session) WHERE is_total",
    "of_budget ON pieces (session) WHERE over_budget",
    "of_gaps ON pieces (session) WHERE lacks_lines",
    "of_pull_requests ON pieces (project, pr, session, branch, ended) WHERE pr IS NOT NULL AND kind = 'main'",
    "of_titles ON pieces (session, call_ended) WHERE title IS NOT NULL",
    "of_shell_plugin ON pieces (session) WHERE is_shell",
    "of_split_calls ON pieces (log) WHERE is_split",
)
HELD = ", ".join(Held.__struct_fields__)
DELETE = "DELETE FROM pieces INDEXED BY by_key"
IS_THAT_CALL = " AND ".join(f"{name} IS ?" for name in Held.__struct_fields__)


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
        self.database.create_function("exact_sum", 1, lambda texts: repr(math.fsum(map(float, texts.split(",")))))
        self.database.create_function("period", 2, local_period)  # not stored, so the time zone may change
        self.database.create_function("pull_request", 4, lambda *work: self.pull_requests.of(*work))  # noqa: PLW0108
        self.database.create_function("is_found", -1, self._is_found)

    def _is_found(self, search: str, session: str | None, agent_id: str | None, *texts: str | None) -> bool:
        return is_found(search, session, agent_id, self.titles.get(session), *texts)

    @cached_property
    def titles(self) -> dict[str | None, str]:
        """By session, the title on its latest line that has one. That line may be in a copy that does not count."""
        rows = self.database.execute(
            "SELECT session, title FROM pieces INDEXED BY of_titles WHERE title IS NOT NULL "
            "ORDER BY session, call_ended, started_ms, last_part, title"
        )
        return dict(rows)

    @cached_property
    def pull_requests(self) -> PullRequests:
        """They are not stored, as a later line changes what the earlier ones were for."""
        rows = self.database.execute(
            "SELECT project, pr, session, branch, min(ended), max(ended) FROM pieces INDEXED BY of_pull_requests "
            "WHERE pr IS NOT NULL AND kind = 'main' AND is_copy = 0 GROUP BY 1, 2, 3, 4"
        )
        return PullRequests(itertools.starmap(Mention, rows))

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
            self.database.execute(f"CREATE TABLE IF NOT EXISTS pieces ({', '.join(Row.__struct_fields__)})")
            self.database.execute("CREATE INDEX IF NOT EXISTS by_key ON pieces (key)")
            sessions: set[str | None] = set()
            while batch := list(itertools.islice(new_lines, BATCH)):
                by_key = defaultdict(list)
                for found in batch:
                    by_key[key_of(found.line)].append(found)
                    sessions.add(found.line.session)
                self._take_out_earlier_lines(by_key)
                self._insert(row for key, found in by_key.items() for row in self._rows(key, found))
            for index in LATE_INDEXES:
                self.database.execute(f"CREATE INDEX IF NOT EXISTS {index}")
            for session in sessions:
                self._update_twins(session)
                self._update_remainders(session)

    def remainders(self, session: str | None) -> Iterator[tuple[Held, Found, Remainder]]:
        """For each of a session's totals: its line, and what is left of it."""
        calls = self._calls_of(session, f"kind != '{TWIN}'")
        lines = [[part.line for part in parts] for _, parts in calls]
        for held, (first, *_) in calls:
            if first.line.session_total is not None:
                yield held, first, remainder_of(first.line, lines)

    def _calls_of(self, session: str | None, condition: str) -> list[tuple[Held, list[Found]]]:
        rows = self.database.execute(
            f"SELECT {HELD} FROM pieces INDEXED BY by_session "
            f"WHERE is_copy = 0 AND session IS ? AND piece = 0 AND {condition} ORDER BY place(log), offset",
            (session,),
        )
        return [(held, self.logs.found_at(held.places)) for held in itertools.starmap(Held, rows)]

    def _has(self, session: str | None, condition: str) -> bool:
        query = f"SELECT 1 FROM pieces WHERE {condition} AND session IS ?"
        return bool(self.database.execute(query, (session,)).fetchone())

    def _insert(self, rows: Iterable[Row]) -> None:
        values = list(map(msgspec.structs.astuple, rows))
        self.database.executemany(f"INSERT INTO pieces VALUES ({marks(Row.__struct_fields__)})", values)

    def _change(self, statement: str, held: Held) -> None:
        self.database.execute(f"{statement} WHERE {IS_THAT_CALL}", msgspec.structs.astuple(held))

    def _update_twins(self, session: str | None) -> None:
        if self._has(session, "is_shell") and self._has(session, "is_copy = 0 AND NOT is_shell"):
            calls = self._calls_of(session, f"kind IN ('subagent', '{TWIN}')")
            twins = twins_among([[part.line for part in parts] for _, parts in calls])
            for place, (held, _) in enumerate(calls):
                self._change(
                    f"UPDATE pieces INDEXED BY by_key SET kind = '{TWIN if place in twins else 'subagent'}'", held
                )

    def _update_remainders(self, session: str | None) -> None:
        for held, found, left in list(self.remainders(session)) if self._has(session, "is_total") else ():
            self._change(DELETE, held)
            call = Call([left.line or found.line], self.prices)
            if left.line:
                self._insert(rows_of(call, held, _kind_of(call), encode(left.line).decode()))
            else:
                self._insert(rows_of(call, held, LACKS_LINES if left.lacks_lines else UNKNOWN_SIDE))

    def _take_out_earlier_lines(self, by_key: dict[str, list[Found]]) -> None:
        is_plain = "NOT (is_shell OR is_split OR later_parts != '')"  # one line of ours, and its call's first part
        query = f"SELECT {is_plain}, {HELD} FROM pieces WHERE piece = 0 AND key IN ({marks(list(by_key))})"
        earlier, not_plain = defaultdict(list), set[str]()
        for plain, key, *rest in self.database.execute(query, list(by_key)):
            earlier[key].append(Held(key, *rest))
            not_plain.update(() if plain else [key])
        for key, calls in earlier.items():
            for held in calls if key in not_plain else self._affected_by(by_key[key], calls):
                by_key[key] += self.logs.found_at(held.places)
                self._change(DELETE, held)

    def _affected_by(self, new: list[Found], earlier: list[Held]) -> list[Held]:
        """A call of one part may be in many exports. Its copies lose again, but one may give it its person."""
        grown = {self.logs.numbers[found.log] for found in new}
        counted = {held.log for held in earlier if not held.is_copy}
        if grown & counted or any(found.line.part > 1 for found in new):
            return earlier
        naming = {held.person: held.log for held in earlier if held.is_copy and held.person}
        return [held for held in earlier if held.log in {*grown, *counted, *naming.values()}]

    def _rows(self, key: str, found: list[Found]) -> Iterator[Row]:
        if len(found) > 1:  # two ways to read a call can share a line
            found = sorted({(each.log, each.offset): each for each in found}.values())
        numbers = self.logs.numbers
        for is_copy, calls in zip((False, True), calls_and_copies(found), strict=True):
            for parts in calls:
                call = Call([part.line for part in parts], self.prices)
                later = " ".join([f"{numbers[part.log]} {part.offset}" for part in parts[1:]])
                held = Held(key, numbers[parts[0].log], parts[0].offset, later, is_copy, call.person)
                yield from rows_of(call, held, _kind_of(call))


def _kind_of(call: Call) -> str:
    return NO_SIDE if is_total(call.line) and not call.usage else call.kind


def marks(arguments: Sequence[object]) -> str:
    return ", ".join("?" * len(arguments))
