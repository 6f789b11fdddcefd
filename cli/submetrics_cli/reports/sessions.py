"""The list of sessions."""

from collections.abc import Iterator

from msgspec.structs import asdict
from rich.table import Table

from submetrics_client.clock import stamp
from submetrics_ledger.sessions import SessionSums, session_sums
from submetrics_ledger.summary import Sums

from . import cells
from .output import Report, Row, most_rows, table
from .selection import Selection

COLUMNS = ("session", "project", "started", "ended", *Sums.__struct_fields__[1:-1])


def report(selection: Selection, limit: int | None, form: str) -> Report:
    query, total = selection.chosen, selection.chosen.total()
    keys = query.sessions()
    sessions = [session_sums(list(query.of_session(key).calls())) for key in keys[: most_rows(limit, form)]]

    def draw() -> Iterator[Table]:
        names = cells.short_names(each.project for each in sessions)
        drawn = table(
            "|Session", "<Project", "|Started", "Span", "Calls", "Tokens", "Cost", hidden=len(keys) - len(sessions)
        )
        for project, started, ended, sums in sessions:
            times = cells.moment(started), cells.duration(ended - started)
            figures = f"{sums.calls:,}", cells.total_tokens(sums), cells.cost(sums)
            drawn.add_row(cells.name(sums.key and sums.key[:8]), cells.name(names[project]), *times, *figures)
        drawn.add_row(
            "Total", "", "", "", f"{total.calls:,}", cells.total_tokens(total), cells.cost(total), style="bold"
        )
        yield drawn

    return Report(query, total, COLUMNS, map(_row, sessions), draw)


def _row(session: SessionSums) -> Row:
    times = {"started": stamp(session.started), "ended": stamp(session.ended)}
    fields = {"session": session.sums.key, "project": session.project, **times, **asdict(session.sums)}
    return {name: fields[name] for name in COLUMNS}
