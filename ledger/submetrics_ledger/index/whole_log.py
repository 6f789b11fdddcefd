"""Questions about all that is logged, whose answers no filter may change."""

import itertools
import math
from collections import defaultdict

from ..call import Call
from ..scopes import Scope
from .query import Query
from .table import Table


def extent_of_log(table: Table) -> list[float]:
    """When its first and its last call ended."""
    edge = "(SELECT {}(ended) FROM pieces INDEXED BY by_time WHERE is_copy = 0 AND is_alone = {})"
    [edges] = table.select(
        f"SELECT {', '.join(itertools.starmap(edge.format, itertools.product(('min', 'max'), '01')))}"
    )
    times = [each for each in edges if each is not None]
    return [min(times), max(times)] if times else []


def main_logged_from(table: Table, session: str | None) -> float:
    """When the first of its main lines began. A total vouches for its whole session."""
    if table.select("SELECT 1 FROM pieces WHERE is_total AND session IS ?", (session,)):
        return -math.inf
    first = Query(table, scope=Scope.MAIN).of_session(session).first_to_spend()
    return first.started if first else math.inf


def over_budget(table: Table) -> dict[tuple[str | None, str | None], list[Call]]:
    """By session and prompt, the work in which a budget denied or stopped something."""
    found = defaultdict(list)
    for call in Query(table, index="INDEXED BY of_budget").where("over_budget").calls():
        found[call.session, call.prompt_id].append(call)
    return dict(found)


def sessions_with_gaps(table: Table) -> set[str | None]:
    """Those that had more work, by their totals, than the logs have lines for."""
    query = "SELECT session FROM pieces INDEXED BY of_gaps WHERE lacks_lines AND is_copy = 0"
    return {session for (session,) in table.select(query)}


def split_logs(table: Table) -> list[str]:
    """Those that hold a call's later parts, which could not be joined to its earlier ones."""
    joined = "SELECT 1 FROM pieces AS own WHERE own.key = pieces.key AND own.later_parts != '' AND NOT own.is_split"
    logs = table.select(f"SELECT DISTINCT log FROM pieces WHERE is_split AND NOT EXISTS ({joined})")
    return sorted(table.logs.name_of(log) for (log,) in logs)
