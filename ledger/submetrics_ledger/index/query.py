"""Questions about the calls that match some conditions.

The conditions pick rows, which are pieces of calls. So of a call that spans several days or models, only what it spent
inside them counts.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from submetrics_collector.log.names import composed

from ..call import Call
from ..copies import named
from ..filters import BY_NAME, NONE, Filters, meant_by
from ..lines import decode
from ..pieces import BY_PART
from ..redaction import with_person
from ..scopes import Scope
from ..summary import AMOUNTS, COUNTS, FIELD_OF_KEY, FLAGS, PERIODS, Key, Sums, Tally, summary_of, sums_over
from .logs import Place
from .rows import NO_SIDE, UNKNOWN_SIDE, Held
from .table import HELD, Table, marks

MAX_ROWS = 2**62
LATEST_LOGGED = "place(log) DESC, offset DESC"
ORDERS = {
    "logged": "place(log), offset",
    "time": f"ended DESC, {LATEST_LOGGED}",
    "first turn": "key_0 != 'main', ended",
    "cost": f"CAST(dollars AS REAL) DESC, {LATEST_LOGGED}",
}
# A call's columns: as its only row has them, and as they follow from those of its several rows that were picked.
OF_CALL = {
    **{name: (name, name) for name in (*Held.__struct_fields__, "side_line", "session", *FLAGS)},
    **{name: (name, f"total({name})") for name in AMOUNTS},
    "dollars": ("dollars", "exact_sum(group_concat(dollars))"),
    "ended": ("ended", "CASE count(*) WHEN pieces THEN call_ended ELSE max(ended) END"),
    "picked": ("NULL", "group_concat(piece)"),
}
PLACE_OF_STRETCH = f"CASE kind WHEN 'main' THEN json_array({', '.join(BY_PART)}) END"
SUMMED = ("dollars", *COUNTS)
_costs = msgspec.json.Decoder(list[float]).decode


@dataclass(frozen=True)
class Query:
    table: Table
    conditions: tuple[str, ...] = ()
    arguments: tuple[object, ...] = ()
    filters: Filters = field(default_factory=Filters)
    index: str = ""
    scope: Scope = Scope.ALL
    has_empty_sides: bool = False
    splits_stretches: bool = False

    def where(self, condition: str, *arguments: object) -> "Query":
        return replace(self, conditions=(*self.conditions, f"({condition})"), arguments=(*self.arguments, *arguments))

    def filtered(self, filters: Filters) -> "Query":
        query = everything = replace(self, filters=filters)  # a name means the same whatever else is filtered
        for key in BY_NAME:
            if (wanted := getattr(filters, key)) is not None and (key, wanted) != ("session", "last"):
                query = query.where(*everything._condition(key, wanted))
        if filters.since is not None:
            query = query.where("ended >= ?", filters.since)
        if filters.until is not None:
            query = query.where("ended < ?", filters.until)
        if filters.model is not None:
            query = query.where("lower(?) IN (lower(model), lower(model_id))", _storable(filters.model))
        if filters.search:
            # A subagent with no description is shown by its type.
            shown = "coalesce(nullif(description, ''), subagent_type)"
            agent = "CASE WHEN NOT is_shell THEN json_extract(key, '$[1]') END"
            found = f"is_found(?, session, {agent}, {shown}, {query._column('skill')}, branch)"
            query = query.where(found, _storable(filters.search) or "\0")
        return query.of_session(query.last_session()) if filters.session == "last" else query

    def last_session(self) -> str | None:
        return next((call.session for call in self.calls("time", 1)), None)

    def in_scope(self, scope: Scope) -> "Query":
        return replace(self, scope=scope)

    def for_export(self) -> "Query":
        """A remainder of nothing is exported too, so that it replaces a larger one in an earlier export."""
        return replace(self, has_empty_sides=self.scope is Scope.ALL)

    def by_place(self) -> "Query":
        """A stretch comes once for each skill and place that it had, with what it spent there."""
        return replace(self, splits_stretches=True)

    def of_session(self, session: str | None) -> "Query":
        return replace(self.where("session IS ?", session), index="INDEXED BY by_session")

    def of_whole_sessions(self) -> "Query":
        """Where the filters search, the rest of each session that has a match too."""
        if not self.filters.search:
            return self
        others = Query(self.table, scope=self.scope).filtered(replace(self.filters, search=None, session=None))
        found = msgspec.json.encode([session or "" for session in self.sessions()]).decode()
        chosen = others.where("coalesce(session, '') IN (SELECT value FROM json_each(?))", found)
        return replace(chosen, filters=self.filters)

    def of_same_prompts(self) -> "Query":
        """Where the filters name a skill, the other skills' work for the same prompts too."""
        if self.filters.skill is None:
            return self
        prompt = "coalesce(session, ''), coalesce(prompt_id, '')"
        others = Query(self.table, scope=self.scope).filtered(replace(self.filters, skill=None, session=None))
        chosen = others.where(f"({prompt}) IN ({self.in_scope(Scope.ALL)._rows(prompt)})", *self.arguments)
        return replace(chosen, filters=self.filters)

    def of_calls(self, calls: Iterable[Call]) -> "Query":
        parts = msgspec.json.encode(
            [(*(call.place or ()), part.part) for call in calls for part in call.parts]
        ).decode()
        return self.where("json_array(log, offset, part) IN (SELECT value FROM json_each(?))", parts)

    def of_agent(self, start: str) -> "Query":
        """By the start of its id, or of what follows a hyphen in it, as tables show that."""
        return self.where("NOT is_shell AND instr('-' || json_extract(key, '$[1]'), '-' || ?)", _storable(start))

    def names(self, key: str) -> set[str]:
        return {
            name for (name,) in self.table.select(self._rows(f"DISTINCT {self._column(key)}"), self.arguments) if name
        }

    def count(self) -> int:
        return sum(count for calls in self._calls() for (count,) in self._select("count(*)", calls))

    def sessions(self) -> list[str | None]:
        """The latest first."""
        order = "GROUP BY 1 ORDER BY max(ended) DESC, min(place(log) * 1e15 + offset)"
        return [session for (session,) in self._select("session", *self._calls(), rest=order)]

    def calls(self, order: str = "logged", limit: int | None = None) -> Iterator[Call]:
        for picked, side_line, *held in self._held(order, limit):
            call = self._call_at(Held(*held), side_line)
            yield (
                call.narrowed_to([call.pieces[each] for each in sorted(map(int, picked.split(",")))])
                if picked
                else call
            )

    def first_to_spend(self) -> Call | None:
        """The whole call that has the earliest piece."""
        first = self.table.select(f"{self._rows(HELD)} ORDER BY ended LIMIT 1", self.arguments)
        return next((self._call_at(Held(*held), "") for held in first), None)

    def whole_calls(self) -> dict[Place, Call]:
        """With all their parts, whatever the filters cut."""
        found = ((Held(*held), side_line) for _, side_line, *held in self._held())
        return {(held.log, held.offset): self._call_at(held, side_line) for held, side_line in found}

    def raw_lines(self, owners: Mapping[str, str]) -> Iterator[bytes]:
        """The lines of the whole calls as they stand in their logs, and in that order, each with its call's person.

        `owners` gives the person for the calls that name none, by their log.
        """
        logs, found = self.table.logs, dict[Place, tuple[bytes, str | None]]()
        for _, side_line, *columns in self._held():
            held = Held(*columns)
            found |= dict.fromkeys(held.places, (side_line.encode(), held.person or owners.get(logs.name_of(held.log))))
        for place in sorted(found, key=lambda place: (logs.places[place[0]], place[1])):
            side_line, person = found[place]
            yield with_person(side_line or logs.raw_at(*place), person)

    def summary(self, by: Sequence[str]) -> tuple[list[Sums], Sums]:
        """A call is in each row that it touches, and in the total once."""
        alone, joined = (self._tallies(calls, by) for calls in self._calls(by, SUMMED))
        whole = self._tallies(self._calls((), SUMMED)[1], ()) if joined else []
        return summary_of([*alone, *joined], [tally for _, tally in (*alone, *whole)], by)

    def total(self) -> Sums:
        by = ["skill"]  # which an index has in order
        return sums_over([tally for calls in self._calls(by, SUMMED) for _, tally in self._tallies(calls, by)])

    def sessions_without_main(self) -> set[str | None]:
        """The chosen sessions that have subagents in the log, but no main conversation."""
        return self.in_scope(Scope.SUBAGENTS)._sessions_without("own.kind = 'main' OR own.is_total")

    def sessions_without_side(self) -> set[str | None]:
        """The chosen sessions that have a main conversation, but no figure for side requests."""
        return self.in_scope(Scope.MAIN)._sessions_without(f"own.is_total AND own.kind != '{UNKNOWN_SIDE}'")

    def _sessions_without(self, condition: str) -> set[str | None]:
        own = (
            "SELECT 1 FROM pieces AS own INDEXED BY by_session "
            f"WHERE own.is_copy = 0 AND own.session IS chosen.session AND ({condition})"
        )
        chosen = self._rows(f"DISTINCT {self._plus}session AS session")
        query = f"SELECT session FROM ({chosen}) AS chosen WHERE NOT EXISTS ({own})"
        return {session for (session,) in self.table.select(query, self.arguments)}

    def unpriced_tokens_by_model(self) -> dict[str | None, int]:
        query = self.where("unpriced_tokens")._rows("nullif(unpriced_model, ''), total(unpriced_tokens)")
        return {model: int(count) for model, count in self.table.select(f"{query} GROUP BY 1", self.arguments)}

    def _held(self, order: str = "logged", limit: int | None = None) -> list[Any]:
        rest = f"ORDER BY {ORDERS[order]} LIMIT {min(limit or MAX_ROWS, MAX_ROWS)}"
        return self._select(f"picked, side_line, {HELD}", *self._calls(), rest=rest)

    def _call_at(self, held: Held, side_line: str) -> Call:
        lines = [decode(side_line.encode())] if side_line else self.table.logs.lines_at(held.places)
        for line in (each for each in lines if each.branch):
            line.pr = self.table.pull_requests.of(line.project, line.branch, line.pr, line.ts.timestamp())
        call = Call(
            named(lines, held.person), self.table.prices, self.table.logs.name_of(held.log), (held.log, held.offset)
        )
        return call.shown_with(skill=None) if self.filters.tags_only and not call.is_tagged else call

    def _tallies(self, calls: str, by: Sequence[str]) -> list[tuple[Key, Tally]]:
        is_whole = "unpriced_tokens <= 0 AND NOT uncounted_calls"
        costs = ", ".join(f"group_concat(dollars) FILTER (WHERE {each}({is_whole}))" for each in ("", "NOT "))
        plus = self._plus if list(by) == ["skill"] else "+"  # only by_skill holds all that is summed
        keys = ", ".join(f"{plus}key_{number}" for number in range(1 + len(by)))
        sums, tallies = ", ".join(f"total({name})" for name in COUNTS), []
        for whole, partial, *row in self._select(f"{costs}, {sums}, {keys}", calls, rest=f"GROUP BY {keys}"):
            counts, (kind, *names) = dict(zip(COUNTS, map(int, row), strict=False)), row[len(COUNTS) :]
            key = tuple(
                self.table.logs.name_of(name) if of == "source" else name for of, name in zip(by, names, strict=True)
            )
            tallies.append((key, Tally(kind, counts, _costs(f"[{whole or ''}]"), _costs(f"[{partial or ''}]"))))
        return tallies

    def _condition(self, key: str, wanted: str) -> tuple[str, *tuple[object, ...]]:
        known, wanted = self.names(key), composed(wanted)
        if wanted not in known and wanted == NONE:
            return (f"{self._column(key)} IS NULL",)
        names = meant_by(key, wanted, known)
        return f"{self._column(key)} IN ({marks(names)})", *map(_storable, names)

    def _column(self, by: str) -> str:
        if by == "skill" and self.filters.tags_only:
            return "CASE WHEN is_tagged THEN skill END"
        if by == "pr":
            return "pull_request(project, branch, pr, CASE kind WHEN 'main' THEN ended ELSE call_ended END)"
        return "log" if by == "source" else f"period('{by}', ended)" if by in PERIODS else FIELD_OF_KEY[by]

    @property
    def _plus(self) -> str:
        """Before a column, it keeps SQLite from preferring that column's index to one that the conditions can use."""
        return "+" * bool(self.conditions)

    def _calls(self, by: Sequence[str] = (), wanted: Iterable[str] = OF_CALL) -> tuple[str, str]:
        """SQL with a row for each call and key: for the calls of one piece, and then for the rest."""
        keys = {f"key_{number}": self._column(name) for number, name in enumerate(("kind", *by))}
        columns = {name: (column, column) for name, column in keys.items()} | {name: OF_CALL[name] for name in wanted}
        alone, joined = (", ".join(f"{ways[way]} AS {name}" for name, ways in columns.items()) for way in (0, 1))
        groups = ", ".join(("log", "offset", *keys, *[PLACE_OF_STRETCH] * self.splits_stretches))
        return self._rows(alone, "= 1"), f"{self._rows(joined, '= 0')} GROUP BY {groups}"

    def _select(self, columns: str, *calls: str, rest: str = "") -> list[Any]:
        return self.table.select(
            f"SELECT {columns} FROM ({' UNION ALL '.join(calls)}) {rest}", self.arguments * len(calls)
        )

    def _rows(self, columns: str, is_alone: str = "IN (0, 1)") -> str:
        kinds = ", ".join(map(repr, (*self.scope.kinds, *[NO_SIDE] * self.has_empty_sides)))
        own = f"is_copy = 0 AND is_alone {is_alone} AND {self._plus}kind IN ({kinds})"
        return f"SELECT {columns} FROM pieces {self.index} WHERE {' AND '.join((own, *self.conditions))}"


def _storable(text: str) -> str | bytes:
    """An argument that is not UTF-8 matches nothing, but SQLite would refuse it as text."""
    try:
        return text.encode().decode()
    except UnicodeError:
        return b""
