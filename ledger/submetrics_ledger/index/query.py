"""Questions about the calls that match some conditions.

SQLite answers for a call that lies wholly inside the period, the model and the row. One that straddles an edge is read
from its lines, and only what it spent inside counts.
"""

import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import msgspec

from ..call import Call, call_of
from ..copies import Found, named
from ..filters import BY_NAME, NONE, Filters, meant_by
from ..lines import decode
from ..redaction import with_person
from ..scopes import Scope
from ..summary import COUNTS, FIELD_OF_KEY, MODELS, PERIODS, Key, Sums, Tally, summary_of, sums_over, tallies_of
from .logs import Place
from .table import LACKS_CALLS, NO_SIDE, UNKNOWN_SIDE, Table, marks, places_in

PLACE = "log, offset, later_parts, side_line, person"
MAX_ROWS = 2**62
_costs = msgspec.json.Decoder(list[float]).decode


class Order(NamedTuple):
    sql: str
    key: Callable[[Call], float]  # the same, ties aside


LATEST_LOGGED = "place(log) DESC, offset DESC"
ORDERS = {
    "logged": Order("place(log), offset", lambda call: 0),
    "time": Order(f"ended DESC, {LATEST_LOGGED}", lambda call: -call.ended),
    "cost": Order(f"CAST(dollars AS REAL) DESC, {LATEST_LOGGED}", lambda call: -call.dollars),
}


@dataclass(frozen=True)
class Query:
    table: Table
    conditions: tuple[str, ...] = ()
    arguments: tuple[object, ...] = ()
    filters: Filters = field(default_factory=Filters)
    straddles: str = "0"  # the condition for a call that the filters cut
    index: str = ""
    scope: Scope = Scope.ALL
    has_empty_sides: bool = False

    def where(self, condition: str, *arguments: object) -> "Query":
        return replace(self, conditions=(*self.conditions, f"({condition})"), arguments=(*self.arguments, *arguments))

    def filtered(self, filters: Filters) -> "Query":
        query, edges = replace(self, filters=filters), ["0"]
        everything = query  # so that a name means the same whatever else is filtered
        for key in BY_NAME:
            if (wanted := getattr(filters, key)) is not None and (key, wanted) != ("session", "last"):
                query = query.where(*everything._condition(key, wanted))
        if filters.since is not None:
            query = query.where("last_spent >= ?", filters.since)
            edges.append(f"first_spent < {filters.since!r}")
        if filters.until is not None:
            query = query.where("first_spent < ?", filters.until)
            edges.append(f"last_spent >= {filters.until!r}")
        if filters.model is not None:
            query = query.where("is_mixed OR lower(?) IN (lower(model), lower(model_id))", _storable(filters.model))
            edges.append("is_mixed")
        query = replace(query, straddles=" OR ".join(edges))
        return query.of_session(query.last_session()) if filters.session == "last" else query

    def last_session(self) -> str | None:
        return next((call.session for call in self.calls("time", 1)), None)

    def in_scope(self, scope: Scope) -> "Query":
        return replace(self, scope=scope)

    def for_export(self) -> "Query":
        """A remainder of nothing is exported too, so that it replaces a larger one in an earlier export."""
        return replace(self, has_empty_sides=self.scope is Scope.ALL)

    def of_session(self, session: str | None) -> "Query":
        return replace(self.where("session IS ?", session), index="INDEXED BY by_session")

    def of_same_prompts(self) -> "Query":
        """Where the filters name a skill, the other skills' work for the same prompts too."""
        if self.filters.skill is None:
            return self
        prompt = "coalesce(session, ''), coalesce(prompt_id, '')"
        others = Query(self.table, scope=self.scope).filtered(replace(self.filters, skill=None, session=None))
        chosen = others.where(f"({prompt}) IN ({self.in_scope(Scope.ALL)._sql(prompt)})", *self.arguments)
        return replace(chosen, filters=self.filters)

    def of_calls(self, calls: Iterable[Call]) -> "Query":
        places = msgspec.json.encode([call.place for call in calls]).decode()
        return self.where("json_array(log, offset) IN (SELECT value FROM json_each(?))", places)

    def of_agent(self, start: str) -> "Query":
        """By the start of its id, or of what follows a hyphen in it, as tables show that."""
        return self.where("NOT is_shell AND instr('-' || json_extract(key, '$[1]'), '-' || ?)", _storable(start))

    def names(self, key: str) -> set[str]:
        return {name for (name,) in self._select(f"DISTINCT {self._column(key)}") if name}

    def extent_of_log(self) -> list[float]:
        """When its first and its last call ended."""
        ends = "SELECT first_spent, last_spent FROM calls INDEXED BY by_time WHERE is_copy = 0 ORDER BY last_spent"
        rows = [*self.table.select(f"{ends} LIMIT 1"), *self.table.select(f"{ends} DESC LIMIT 1")]
        return [rows[0][0], rows[-1][1]] if rows else []

    def count(self) -> int:
        [(inside,)] = self._inside()._select("count(*)")
        return int(inside) + len(self._straddling())

    def sessions(self) -> list[str | None]:
        """The latest first."""
        rows = self._inside()._select("session, max(ended)", "GROUP BY 1 ORDER BY min(place(log) * 1e15 + offset)")
        ends: dict[str | None, float] = dict(rows)
        for call in self._straddling():
            ends[call.session] = max(call.ended, ends.get(call.session, call.ended))
        return sorted(ends, key=lambda session: -ends[session])

    def calls(self, order: str = "logged", limit: int | None = None) -> Iterator[Call]:
        most, (sql, key) = min(limit or MAX_ROWS, MAX_ROWS), ORDERS[order]
        inside = itertools.starmap(self._call_at, self._inside()._select(PLACE, f"ORDER BY {sql} LIMIT {most}"))
        return itertools.islice(heapq.merge(inside, sorted(self._straddling(), key=key), key=key), most)

    def whole_calls(self) -> dict[Place, Call]:
        """With all their parts, whatever the filters cut."""
        return {(log, offset): self._call_at(log, offset, *rest) for log, offset, *rest in self._places()}

    def raw_lines(self, owners: Mapping[str, str]) -> Iterator[bytes]:
        """The lines of the whole calls as they stand in their logs, and in that order, each with its call's person.

        `owners` gives the person for the calls that name none, by their log.
        """
        offsets: dict[int, list[int]] = {number: [] for number in self.table.logs.numbers}
        sides, people = {}, {}
        for log, first, later, side_line, person in self._places():
            for number, offset in places_in(log, first, later):
                offsets[number].append(offset)
                people[number, offset] = person or owners.get(self._name_of(log))
            if side_line:
                sides[log, first] = side_line.encode()
        places = ((number, offset) for number in offsets for offset in sorted(offsets[number]))
        return (with_person(sides.get(each) or self.table.logs.raw_at(*each), people[each]) for each in places)

    def summary(self, by: Sequence[str]) -> tuple[list[Sums], Sums]:
        edges = [self.straddles, *["is_mixed"] * any(name in MODELS for name in by)]
        for name in PERIODS.keys() & by:
            edges.append(f"first_spent < last_spent AND period('{name}', first_spent) < period('{name}', last_spent)")
        query = replace(self, straddles=" OR ".join(edges))
        return summary_of(query._inside()._tallies(by), query._straddling(), by)

    def total(self) -> Sums:
        inside = itertools.chain.from_iterable(self._inside()._tallies(["skill"]).values())
        return sums_over([*inside, *tallies_of(self._straddling())])

    def main_logged_from(self, session: str | None) -> float:
        """When the first of its main lines began. A total vouches for its whole session."""
        if self.table.select("SELECT 1 FROM calls WHERE is_total AND session IS ?", (session,)):
            return -math.inf
        first = Query(self.table, scope=Scope.MAIN).of_session(session)._select(PLACE, "ORDER BY ended LIMIT 1")
        return min((self._call_at(*place).started for place in first), default=math.inf)

    def over_budget(self) -> dict[tuple[str | None, str | None], list[Call]]:
        """By session and prompt, the work in which a budget denied or stopped something, whatever the filters."""
        found = defaultdict(list)
        for call in Query(self.table, index="INDEXED BY of_budget").where("over_budget").calls():
            found[call.session, call.prompt_id].append(call)
        return dict(found)

    def sessions_lacking_calls(self) -> int:
        """How many of the chosen sessions had subagents, by their totals, whose lines are missing."""
        return self._count_sessions("EXISTS", f"own.kind = '{LACKS_CALLS}'")

    def sessions_without_main(self) -> int:
        """How many of the chosen sessions have subagents in the log, but no main conversation."""
        return self.in_scope(Scope.SUBAGENTS)._count_sessions("NOT EXISTS", "own.kind = 'main' OR own.is_total")

    def sessions_without_side(self) -> int:
        """How many of the chosen sessions have a main conversation, but no figure for side requests."""
        return self.in_scope(Scope.MAIN)._count_sessions("NOT EXISTS", f"own.is_total AND own.kind != '{UNKNOWN_SIDE}'")

    def _count_sessions(self, test: str, condition: str) -> int:
        own = (
            "SELECT 1 FROM calls AS own INDEXED BY by_session "
            f"WHERE own.is_copy = 0 AND own.session IS chosen.session AND ({condition})"
        )
        query = f"SELECT count(*) FROM ({self._sql('DISTINCT session')}) AS chosen WHERE {test} ({own})"
        [(count,)] = self.table.select(query, self.arguments)
        return int(count)

    def unpriced_tokens_by_model(self) -> dict[str | None, int]:
        query = self.where("unpriced_tokens")
        rows = query._inside()._select("nullif(unpriced_model, ''), total(unpriced_tokens)", "GROUP BY 1")
        tokens = Counter({model: int(count) for model, count in rows})
        for call in query._straddling():
            tokens[call.unpriced_model] += call.unpriced_tokens
        return dict(+tokens)

    def split_logs(self) -> list[str]:
        """Those that hold a call's later parts, which could not be joined to its earlier ones."""
        joined = "SELECT 1 FROM calls AS own WHERE own.key = calls.key AND own.later_parts != '' AND NOT own.is_split"
        return sorted(
            self._name_of(log)
            for (log,) in self.table.select(f"SELECT DISTINCT log FROM calls WHERE is_split AND NOT EXISTS ({joined})")
        )

    def _inside(self) -> "Query":
        return self if self.straddles == "0" else self.where(f"NOT ({self.straddles})")

    def _straddling(self) -> list[Call]:
        if self.straddles == "0":
            return []
        places = self.where(self.straddles)._select(PLACE, "ORDER BY place(log), offset")
        return list(filter(None, (self.filters.spending_of(self._call_at(*place)) for place in places)))

    def _places(self) -> list[Any]:
        rows = self._select(f"{PLACE}, {self.straddles}", "ORDER BY place(log), offset")
        return [place for *place, is_cut in rows if not is_cut or self.filters.spending_of(self._call_at(*place))]

    def _call_at(self, log: int, offset: int, later_parts: str, side_line: str, person: str | None) -> Call:
        found = (
            [Found(0, offset, decode(side_line.encode()))]
            if side_line
            else self.table.logs.found_at(places_in(log, offset, later_parts))
        )
        call = call_of([part.line for part in named(found, person)], self.table.prices, self._name_of(log))
        call.place = log, offset
        return msgspec.structs.replace(call, skill=None) if self.filters.tags_only and not call.is_tagged else call

    def _tallies(self, by: Sequence[str]) -> dict[Key, list[Tally]]:
        sums = ", ".join(f"total({name})" for name in COUNTS)
        joined = ", ".join(f"group_concat(dollars) FILTER (WHERE {which})" for which in ("is_whole", "NOT is_whole"))
        # Only by_skill holds all that is summed. With a plus, SQLite does not walk an index just for its order.
        plus = "+" * (list(by) != ["skill"] or bool(self.conditions))
        keys = ", ".join(plus + self._column(name) for name in ("kind", *by))
        tallies = defaultdict(list)
        for row in self._select(f"{joined}, {sums}, {keys}", f"GROUP BY {keys}"):
            costs = (_costs(f"[{text or ''}]") for text in row[:2])
            kind, *names = row[2 + len(COUNTS) :]
            key = tuple(self._name_of(name) if of == "source" else name for of, name in zip(by, names, strict=True))
            tallies[key].append(Tally(kind, dict(zip(COUNTS, map(int, row[2:]), strict=False)), *costs))
        return tallies

    def _name_of(self, log: int) -> str:
        return self.table.logs.names[self.table.logs.places[log]]

    def _condition(self, key: str, wanted: str) -> tuple[str, *tuple[object, ...]]:
        known = self.names(key)
        if wanted not in known and wanted == NONE:
            return (f"{self._column(key)} IS NULL",)
        names = meant_by(key, wanted, known)
        return f"{self._column(key)} IN ({marks(names)})", *map(_storable, names)

    def _column(self, by: str) -> str:
        if by == "skill" and self.filters.tags_only:
            return "CASE WHEN is_tagged THEN skill END"
        return "log" if by == "source" else f"period('{by}', ended)" if by in PERIODS else FIELD_OF_KEY[by]

    def _select(self, columns: str, rest: str = "") -> list[Any]:
        return self.table.select(f"{self._sql(columns)} {rest}", self.arguments)

    def _sql(self, columns: str) -> str:
        kinds = ", ".join(map(repr, (*self.scope.kinds, *[NO_SIDE] * self.has_empty_sides)))
        # With a plus, SQLite does not prefer the index by kind and skill to one that the other conditions can use.
        conditions = " AND ".join(("is_copy = 0", f"{'+' * bool(self.conditions)}kind IN ({kinds})", *self.conditions))
        return f"SELECT {columns} FROM calls {self.index} WHERE {conditions}"


def _storable(text: str) -> str | bytes:
    """An argument that is not UTF-8 matches nothing, but SQLite would refuse it as text."""
    try:
        return text.encode().decode()
    except UnicodeError:
        return b""
