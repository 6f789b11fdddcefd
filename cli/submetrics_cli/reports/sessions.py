"""The list of sessions."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import asdict
from rich.table import Table

from submetrics_client.clock import stamp
from submetrics_ledger.calls import Call
from submetrics_ledger.details import details_of
from submetrics_ledger.summary import Sums, grouped, sums_of

from . import cells
from .output import Report, Row, limited, table
from .selection import Selection

COLUMNS = ("session", "project", "started", "ended", *Sums.__struct_fields__[1:-1])


class Session(NamedTuple):
    project: str | None
    started: float
    ended: float
    sums: Sums

    def row(self) -> Row:
        times = {"started": stamp(self.started), "ended": stamp(self.ended)}
        fields = {"session": self.sums.key, "project": self.project, **times, **asdict(self.sums)}
        return {name: fields[name] for name in COLUMNS}


def session_of(selection: Selection, key: str | None, calls: list[Call]) -> Session:
    """From the start of its first subagent to the end of its last, in the project that most of them ran in."""
    project = Counter(call.project for call in calls).most_common(1)[0][0]
    started = min(each.started for each in details_of(selection.ledger, calls))
    return Session(project, started, max(call.ended for call in calls), sums_of(calls, key))


def report(selection: Selection, limit: int | None, form: str) -> Report:
    groups = sorted(
        grouped(selection.calls, "session").items(), key=lambda group: -max(call.ended for call in group[1])
    )
    sessions = [session_of(selection, *group) for group in limited(groups, limit, form)]

    def draw() -> Iterator[Table]:
        names = cells.short_names(each.project for each in sessions)
        drawn = table(
            "|Session", "<Project", "|Started", "Span", "Calls", "Tokens", "Cost", hidden=len(groups) - len(sessions)
        )
        for project, started, ended, sums in sessions:
            times = cells.moment(started), cells.duration(ended - started)
            figures = f"{sums.calls:,}", cells.total_tokens(sums), cells.cost(sums)
            drawn.add_row(cells.name(sums.key and sums.key[:8]), cells.name(names[project]), *times, *figures)
        total = sums_of(selection.calls)
        drawn.add_row(
            "Total", "", "", "", f"{total.calls:,}", cells.total_tokens(total), cells.cost(total), style="bold"
        )
        yield drawn

    return Report(selection.calls, COLUMNS, map(Session.row, sessions), draw)
