"""The period that a report covers, in words."""

import time

from submetrics_ledger.index.query import Query
from submetrics_ledger.index.whole_log import extent_of_log
from submetrics_ledger.summary import local_period


def period_of(query: Query) -> str:
    since, until = query.filters.since, query.filters.until
    if since is None and until is None:
        return f"the whole log ({days_of_log(query)})"
    start = "the start of the log" if since is None else _local(since)
    return f"{start} to {'now' if until is None else _local(until)}"


def days_of_log(query: Query) -> str:
    return " to ".join(dict.fromkeys(local_period("day", when) for when in extent_of_log(query.table))) or "empty"


def _local(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(when))
