"""Totals by one key or several."""

from collections.abc import Callable, Iterator

from msgspec.structs import asdict

from submetrics_collector.log.fields import TOKEN_KINDS
from submetrics_ledger.summary import PERIODS, Sums

from . import cells
from .output import Report, Row, most_rows
from .selection import Names, Selection
from .sheets import Column, R, Sheet, count, figure, name, share, text

KIND_TITLES = {"main": "Main", "subagent": "Subagents", "side": "Side"}
FIGURES = Sums.__struct_fields__[: Sums.__struct_fields__.index("keys")]
KIND_COLUMNS = {"main": "main_cost_usd", "subagent": "subagents_cost_usd", "side": "side_cost_usd"}


def row_of(sums: Sums) -> Row:
    """With the kinds also as plain columns, for CSV."""
    costs = {column: sums.kinds[kind].cost_usd if kind in sums.kinds else None for kind, column in KIND_COLUMNS.items()}
    return {**asdict(sums), **costs}


def report(selection: Selection, by: list[str], limit: int | None, form: str) -> Report:
    every, total = selection.chosen.summary(by)
    most = most_rows(limit, form) or len(every)
    rows = every[-most:] if by[0] in PERIODS else every[:most]
    earlier_keys = by[:-1]  # the last is `key`
    return Report(
        selection.chosen,
        total,
        (*FIGURES, *KIND_COLUMNS.values(), *earlier_keys),
        ({**row_of(row), **dict(zip(earlier_keys, row.keys, strict=False))} for row in rows),
        lambda: _sheets(rows, total, by, len(every) - len(rows), selection.project_names if "project" in by else {}),
        lambda: {"by": by[-1], "by_keys": by},
    )


def kind_columns(total: Sums, sums_of: Callable[[R], Sums]) -> list[Column[R]]:
    """There are none if all work is of one kind."""

    def column(kind: str) -> Column[R]:
        return figure(KIND_TITLES[kind], lambda row: sums_of(row).kinds.get(kind), cells.cost)

    return list(map(column, KIND_TITLES)) if len(total.kinds) > 1 else []


def _sheets(rows: list[Sums], total: Sums, by: list[str], hidden: int, projects: Names) -> Iterator[Sheet[Sums]]:
    keys = [_key_column(key, level, rows, projects) for level, key in enumerate(by)]
    kinds: list[Column[Sums]] = kind_columns(total, lambda row: row) if "kind" not in by else []
    costs: list[Column[Sums]] = [
        *keys,
        count("Calls", lambda row: row.calls),
        *kinds,
        figure("Cost", cells.cost),
        share(lambda row: row.share),
    ]
    if len(by) == 1 and by != ["model-id"]:
        costs.append(text("", lambda row: cells.bar(row.share), "cyan"))
    if not kinds and "subagent" in total.kinds:
        costs.append(figure("Median", lambda row: cells.typical(row.median_cost_usd, row)))
        costs.append(figure("p95", lambda row: cells.typical(row.p95_cost_usd, row)))
        costs.append(figure("Failed", cells.failures))
    yield Sheet(costs, rows, total)
    hits: Column[Sums] = figure("Cache hit", lambda row: row.cache_hit_rate, cells.percent)
    yield Sheet(
        [*keys, figure("Tokens", cells.total_tokens), *map(_token_column, TOKEN_KINDS), hits], rows, total, hidden
    )


def _key_column(by: str, level: int, rows: list[Sums], projects: Names) -> Column[Sums]:
    keys = [row.keys[level] for row in rows]
    names = {key: key and key[: 8 if by == "session" else None] for key in keys}
    if by in ("project", "source"):
        names = projects if by == "project" else cells.short_names(keys)
    return name("PR" if by == "pr" else by.replace("-", " ").capitalize(), lambda row: names[row.keys[level]], "(none)")


def _token_column(kind: str) -> Column[Sums]:
    def tokens(row: Sums) -> int | None:
        return getattr(row, kind) if any(getattr(row, each) for each in TOKEN_KINDS) else None

    return figure(kind.removesuffix("_tokens").replace("_", " ").capitalize(), tokens, cells.tokens)
