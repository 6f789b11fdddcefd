"""The list of sessions."""

from submetrics_collector.clock import stamp
from submetrics_ledger.sessions import SessionSums, session_sums
from submetrics_ledger.summary import Sums

from . import cells, summary
from .output import Report, Row, most_rows
from .selection import Selection
from .sheets import Column, Sheet, count, figure, name, text

COLUMNS = ("session", "project", "started", "ended", *summary.FIGURES[1:-1], *summary.KIND_COLUMNS.values(), "person")


def report(selection: Selection, sort: str, limit: int | None, form: str) -> Report:
    query, total = selection.chosen, selection.chosen.total()
    keys = query.sessions() if sort == "time" else [row.key for row in query.summary(["session"])[0]]
    sessions, people = [], {}
    for key in keys[: most_rows(limit, form)]:
        calls = list(query.of_session(key).by_place().calls())
        sessions.append(session_sums(calls))
        people[key] = selection.who(calls)
    whole, hidden = SessionSums(None, 0, 0, total, None), len(keys) - len(sessions)
    return Report(
        query,
        total,
        COLUMNS,
        map(_row, sessions),
        lambda: [Sheet(_columns(sessions, people, total), sessions, whole, hidden)],
    )


def _columns(
    sessions: list[SessionSums], people: dict[str | None, str | None], total: Sums
) -> list[Column[SessionSums]]:
    projects = cells.short_names(each.project for each in sessions)
    who: list[Column[SessionSums]] = [name("Who", lambda each: people[each.sums.key])] if any(people.values()) else []
    figures: list[Column[SessionSums]] = summary.kind_columns(total, lambda each: each.sums) or [
        figure("Span", lambda each: each.ended - each.started if each.ended else None, cells.duration, ""),
        count("Calls", lambda each: each.sums.calls),
        figure("Tokens", lambda each: each.sums, cells.total_tokens),
    ]
    return [
        text("Session", lambda each: each.sums.key and each.sums.key[:8]),
        *who,
        name("Project", lambda each: projects[each.project], "(none)"),
        text("Started", lambda each: cells.moment(each.started)),
        *figures,
        figure("Cost", lambda each: each.sums, cells.cost),
    ]


def _row(session: SessionSums) -> Row:
    times = {"started": stamp(session.started), "ended": stamp(session.ended)}
    fields = {
        "session": session.sums.key,
        "project": session.project,
        "person": session.person,
        **times,
        **summary.row_of(session.sums),
    }
    return {name: fields[name] for name in COLUMNS}
