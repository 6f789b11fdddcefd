"""Why a report has no rows, and what to try."""

import difflib
from collections.abc import Iterator

from submetrics_ledger.filters import Filters
from submetrics_ledger.index.query import Query
from submetrics_ledger.projects import project_name
from submetrics_ledger.scopes import Scope
from submetrics_ledger.search import SHORT_ID
from submetrics_ledger.words import counted

from ..terminal import printable
from .period import days_of_log, period_of

MOST_SUGGESTED = 5
NEXT_STEP = (
    "`submetrics backfill` logs the last 30 days, `submetrics doctor` checks the set-up, "
    "and `submetrics demo` shows made-up work."
)


def why_empty(logged: Query, chosen: Query) -> str:
    if chosen.in_scope(Scope.ALL).count():
        return f"Nothing in the scope `{chosen.scope}` matches. `--scope all` shows what does."
    if not logged.count():
        return f"No calls are logged yet. {NEXT_STEP}"
    calls = logged.in_scope(Scope.SUBAGENTS).count()
    opening = f"None of the {counted(calls, 'logged call')}" if calls else "Nothing that is logged"
    reasons = list(_reasons(logged, chosen.filters)) or ["Each filter matches something, but not together."]
    return "\n".join((f"{opening} matches the filters.", *map(printable, reasons)))


def _reasons(logged: Query, filters: Filters) -> Iterator[str]:
    """For each filter that matches nothing by itself."""
    if not logged.filtered(Filters(filters.since, filters.until)).count():
        yield f"Nothing is from {period_of(logged.filtered(filters))}. The log covers {days_of_log(logged)}."
    if filters.search and not logged.filtered(Filters(search=filters.search, tags_only=filters.tags_only)).count():
        yield f"No title, description, skill, branch or id matches {filters.search!r}."
    for key, wanted in filters.names().items():
        alone = logged.filtered(Filters(**{key: wanted}, tags_only=filters.tags_only))  # type: ignore[arg-type]
        if not alone.count():
            known = logged.filtered(Filters(tags_only=filters.tags_only)).names(
                "model-id" if key == "model" and "-" in wanted else key
            )
            yield f"Nothing has the {key} {wanted!r}. {_suggestion(wanted, {_short(key, name) for name in known})}"


def _short(key: str, name: str) -> str:
    return project_name(name) if key == "project" else name[:SHORT_ID] if key == "session" else name


def _suggestion(wanted: str, known: set[str]) -> str:
    plain = {name: name.lower().rpartition(":")[2] for name in sorted(known)}
    close = difflib.get_close_matches(wanted.lower().lstrip("/").rpartition(":")[2], set(plain.values()))
    if near := [name for each in close for name in plain if plain[name] == each][:MOST_SUGGESTED]:
        return f"Did you mean {' or '.join(near)}?"
    more = f" and {len(known) - MOST_SUGGESTED:,} more" * (len(known) > MOST_SUGGESTED)
    return f"The log has {', '.join(sorted(known)[:MOST_SUGGESTED])}{more}." if known else "The log has none."
