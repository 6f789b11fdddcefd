"""Single calls."""

from collections.abc import Sequence

from rich.table import Table

from submetrics_client.clock import stamp
from submetrics_ledger.details import Details, details_of
from submetrics_ledger.summary import sums_of

from . import cells
from .output import Report, Row, limited, table
from .selection import Selection

OF_CALL = ("session", "project", "skill", "model", "subagent_type", "status", "accuracy")
COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "unpriced_tokens")
OF_DETAILS = ("agent_id", "parent_agent_id", "description", "prompt_id", "skill_version", "requests")
COLUMNS = ("ts", *OF_CALL, *OF_DETAILS, "duration_ms", "total_tokens", *COUNTS, "cost_usd")


def row_of(details: Details) -> Row:
    call = details.call
    return {
        "ts": stamp(call.ended),
        **{name: getattr(call, name) for name in OF_CALL},
        **{name: getattr(details, name) for name in OF_DETAILS},
        "duration_ms": round(details.seconds * 1000),
        "total_tokens": None if call.accuracy == "unknown" and not call.total_tokens else call.total_tokens,
        **{name: getattr(call, name) for name in COUNTS},
        "cost_usd": call.cost,
    }


def table_of(members: Sequence[Details], hidden: int) -> Table:
    drawn = table("|Ended", "<Skill", "<Description", "<Model", "Tokens", "Time", "Cost", hidden=hidden)
    for each in members:
        call, sums = each.call, sums_of([each.call])
        names = (
            cells.name(call.skill, cells.NONE),
            cells.task(each.description, call.status),
            cells.name(call.model, cells.NONE),
        )
        time = cells.duration(each.seconds or None)
        drawn.add_row(cells.moment(call.ended), *names, cells.total_tokens(sums), time, cells.cost(sums))
    return drawn


def report(selection: Selection, sort: str, limit: int | None, form: str) -> Report:
    calls = sorted(selection.calls, key=lambda call: call.dollars if sort == "cost" else call.ended)[::-1]
    shown = limited(calls, limit, form)
    members = details_of(selection.ledger, shown)
    return Report(calls, COLUMNS, map(row_of, members), lambda: [table_of(list(members), len(calls) - len(shown))])
