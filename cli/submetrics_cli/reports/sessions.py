"""The list of sessions."""

from collections.abc import Iterator

from rich.text import Text

from submetrics_collector.clock import stamp
from submetrics_ledger.search import SHORT_ID
from submetrics_ledger.sessions import SessionSums, session_sums, stand_in_title
from submetrics_ledger.summary import Sums

from ..terminal import console
from . import cells, summary
from .log import ROOMY_WIDTH
from .output import Drawn, Report, Row, most_rows
from .selection import Names, Selection
from .sheets import Column, Kind, Sheet, count, figure, name, text

COLUMNS = (
    *("session", "project", "started", "ended", *summary.FIGURES[1:-1], *summary.KIND_COLUMNS.values()),
    *("person", "title", "resume"),
)


def report(selection: Selection, sort: str, limit: int | None, form: str) -> Report:
    query = selection.chosen.of_whole_sessions()
    total = query.total()
    keys = query.sessions() if sort == "time" else [row.key for row in query.summary(["session"])[0]]
    sessions, people, titles = [], {}, {}
    for key in keys[: most_rows(limit, form)]:
        calls = list(query.of_session(key).by_place().calls())
        sessions.append(session_sums(calls))
        people[key], titles[key] = selection.who(calls), selection.title_of(key) or stand_in_title(calls)

    def draw() -> Iterator[Drawn]:
        columns = _columns(titles, people, selection, total)
        yield Sheet(columns, sessions, SessionSums(None, 0, 0, total, None), len(keys) - len(sessions))
        if command := selection.resume_command(keys[0]):
            words = (
                "To resume it:" if len(sessions) == 1 else "To resume the first (`submetrics session ID` for another):"
            )
            yield Text(f"{words}\n  {command}", overflow="ignore", no_wrap=True)

    return Report(query, total, COLUMNS, (_row(each, selection) for each in sessions), draw)


def _columns(titles: Names, people: Names, selection: Selection, total: Sums) -> list[Column[SessionSums]]:
    """On a narrow terminal the titles get the room of the lesser figures."""

    def style_of_title(each: SessionSums) -> str:
        return "" if selection.title_of(each.sums.key) else "dim"

    title: Column[SessionSums] = Column("Title", Kind.NAME, lambda each: titles[each.sums.key], style=style_of_title)
    who: Column[SessionSums] = name("Who", lambda each: people[each.sums.key])
    calls: Column[SessionSums] = count("Calls", lambda each: each.sums.calls)
    figures: list[Column[SessionSums]] = summary.kind_columns(total, lambda each: each.sums) or [
        figure("Span", lambda each: each.ended - each.started if each.ended else None, cells.duration, ""),
        calls,
        figure("Tokens", lambda each: each.sums, cells.total_tokens),
    ]
    return [
        text("Session", lambda each: each.sums.key and each.sums.key[:SHORT_ID]),
        *[title] * any(titles.values()),
        *[who] * any(people.values()),
        name("Project", lambda each: selection.project_names[each.project], "(none)"),
        text("Started", lambda each: cells.moment(each.started)),
        *([calls] if any(titles.values()) and console().width < ROOMY_WIDTH else figures),
        figure("Cost", lambda each: each.sums, cells.cost),
    ]


def _row(session: SessionSums, selection: Selection) -> Row:
    key = session.sums.key
    fields = {
        "session": key,
        "project": session.project,
        "person": session.person,
        "title": selection.title_of(key),
        "resume": selection.resume_command(key),
        "started": stamp(session.started),
        "ended": stamp(session.ended),
        **summary.row_of(session.sums),
    }
    return {name: fields[name] for name in COLUMNS}
