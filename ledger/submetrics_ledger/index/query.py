"""Questions about the calls that match some conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from ..calls import Call, call_of
from ..filters import Filters, full_skill_name, matching_projects
from ..summary import COUNTS, Sums, Tally, local_day, sums_over
from .table import Table, marks, offsets_in

COLUMN_OF_KEY = {"type": "subagent_type", "day": "local_day(ended)", "source": "log"}
AS_LOGGED = "place(log), offset"
ORDERS = {
    "logged": AS_LOGGED,
    "time": "ended DESC, place(log) DESC, offset DESC",
    "cost": "CAST(dollars AS REAL) DESC, place(log) DESC, offset DESC",
}
_costs = msgspec.json.Decoder(list[float]).decode


@dataclass(frozen=True)
class Query:
    table: Table
    conditions: tuple[str, ...] = ()
    arguments: tuple[object, ...] = ()
    tags_only: bool = False

    def where(self, condition: str, *arguments: object) -> "Query":
        return replace(self, conditions=(*self.conditions, condition), arguments=(*self.arguments, *arguments))

    def filtered(self, filters: Filters) -> "Query":
        query = replace(self, tags_only=filters.tags_only)
        if filters.skill is not None:  # first, so that a name means the same skill whatever else is filtered
            query = query._one_of("skill", [full_skill_name(filters.skill, set(filter(None, query.keys("skill"))))])
        if filters.since is not None:
            query = query.where("ended >= ?", filters.since)
        if filters.until is not None:
            query = query.where("ended < ?", filters.until)
        if filters.project is not None:
            query = query._one_of(
                "project", matching_projects(filters.project, set(filter(None, query.keys("project"))))
            )
        if filters.model is not None:
            query = query.where("? IN (model, model_id)", _storable(filters.model))
        return query

    def of_session(self, session: str | None) -> "Query":
        return self.where("session IS ?", session)

    def count(self) -> int:
        return int(next(self._select("count(*)"))[0])

    def line_count(self) -> int:
        return sum(len(offsets_in(*place)) for place in self._select("offset, later_offsets"))

    def keys(self, by: str) -> list[str | None]:
        return [key for (key,) in self._select(f"DISTINCT {self._column(by)}")]

    def sessions(self) -> list[str | None]:
        """The latest first."""
        order = "max(ended) DESC, min(place(log) * 1e15 + offset)"
        return [session for (session,) in self._select("session", f"GROUP BY session ORDER BY {order}")]

    def calls(self, order: str = "logged", limit: int | None = None) -> Iterator[Call]:
        logs = self.table.logs
        places = self._select("log, offset, later_offsets", f"ORDER BY {ORDERS[order]} LIMIT {limit or -1}")
        for number, offset, later in places:
            parts = [found.line for found in logs.found_at(number, offsets_in(offset, later))]
            call = call_of(parts, self.table.prices, logs.names[logs.places[number]])
            yield msgspec.structs.replace(call, skill=None) if self.tags_only and not call.tag else call

    def raw_lines(self) -> Iterator[bytes]:
        """The calls' lines as they stand in their logs, and in that order."""
        offsets: dict[int, list[int]] = {number: [] for number in self.table.logs.numbers}
        for number, offset, later in self._select("log, offset, later_offsets"):
            offsets[number] += offsets_in(offset, later)
        return (self.table.logs.raw_at(number, offset) for number in offsets for offset in sorted(offsets[number]))

    def tallies(self, by: str) -> dict[str | None, Tally]:
        sums = ", ".join(f"total({name})" for name in COUNTS)
        joined = ", ".join(f"group_concat(dollars) FILTER (WHERE {which})" for which in ("is_whole", "NOT is_whole"))
        columns = f"{self._column(by)}, {joined}, {sums}"
        tallies = {}
        for key, whole, partial, *counts in self._select(columns, "GROUP BY 1"):
            name = self.table.logs.names[self.table.logs.places[key]] if by == "source" else key
            costs = (_costs(f"[{text or ''}]") for text in (whole, partial))
            tallies[name] = Tally(dict(zip(COUNTS, map(int, counts), strict=True)), *costs)
        return tallies

    def total(self) -> Sums:
        return sums_over(self.tallies("skill").values())

    def unpriced_tokens_by_model(self) -> dict[str | None, int]:
        rows = self.where("unpriced_tokens")._select("nullif(unpriced_model, ''), total(unpriced_tokens)", "GROUP BY 1")
        return {model: int(tokens) for model, tokens in rows}

    def split_logs(self) -> list[str]:
        """Those that hold a call's later parts without its earlier ones."""
        logs, rows = self.table.logs, self.table.database.execute("SELECT DISTINCT log FROM calls WHERE is_split")
        return sorted(logs.names[logs.places[number]] for (number,) in rows)

    def doubled_sessions(self) -> list[str | None]:
        """Those with the shell plugin's lines in one log and ours in another. No id ties the two together."""
        shell_logs = "SELECT log FROM calls AS shell WHERE shell.is_shell AND shell.session IS calls.session"
        shell_sessions = "SELECT session FROM calls WHERE is_shell"
        return self.where(f"session IN ({shell_sessions}) AND log NOT IN ({shell_logs})").keys("session")

    def _one_of(self, by: str, wanted: Sequence[str]) -> "Query":
        return self.where(f"{self._column(by)} IN ({marks(wanted)})", *map(_storable, wanted))

    def _column(self, by: str) -> str:
        if by == "skill" and self.tags_only:
            return "CASE WHEN tag != '' THEN skill END"
        # Only by_skill holds all that is summed. With a plus, SQLite does not walk an index just for its order.
        return "+" * (by != "skill" or bool(self.conditions)) + COLUMN_OF_KEY.get(by, by)

    def _select(self, columns: str, rest: str = "") -> Iterator[Any]:
        conditions = " AND ".join(("is_copy = 0", *self.conditions))
        return self.table.database.execute(f"SELECT {columns} FROM calls WHERE {conditions} {rest}", self.arguments)


def all_calls(table: Table) -> Query:
    table.database.create_function("place", 1, table.logs.places.get, deterministic=True)
    table.database.create_function("local_day", 1, local_day)  # not stored, so a change of time zone costs nothing
    return Query(table)


def _storable(text: str) -> str | bytes:
    """An argument that is not UTF-8 matches nothing, but SQLite would refuse it as text."""
    try:
        return text.encode().decode()
    except UnicodeError:
        return b""
