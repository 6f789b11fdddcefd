"""Totals by one key or several."""

from collections.abc import Iterator, Mapping

from msgspec.structs import asdict
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from submetrics_ledger.summary import PERIODS, Sums

from . import cells
from .output import Report, Row, most_rows, table
from .selection import Selection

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
        lambda: _tables(rows, total, by, len(every) - len(rows)),
        lambda: {"by": by[-1], "by_keys": by},
    )


def _tables(rows: list[Sums], total: Sums, by: list[str], hidden: int) -> Iterator[Table]:
    names = [cells.names(_names(key, [row.keys[level] for row in rows])) for level, key in enumerate(by)]
    headers = [f"<{'PR' if key == 'pr' else key.replace('-', ' ').capitalize()}" for key in by]
    kinds = cells.kinds_apart(total) if "kind" not in by else []
    has_bars, has_spread = len(by) == 1 and by != ["model-id"], not kinds and "subagent" in total.kinds
    last = (*["|"] * has_bars, *["Median", "p95", "Failed"] * has_spread)
    costs = table(*headers, "Calls", *map(cells.KIND_HEADERS.__getitem__, kinds), "Cost", "Share", *last)
    counts = table(*headers, "Tokens", "Input", "Output", "Cache read", "Cache write", "Cache hit", hidden=hidden)
    for row in (*rows, total):
        labels: list[RenderableType] = ["Total", *[""] * (len(by) - 1)]
        share, bar, style = "", Text(), "bold"
        if row is not total:
            labels = [known[key] for known, key in zip(names, row.keys, strict=True)]
            share, bar, style = cells.percent(row.share), cells.bar(row.share), ""
        spread = [cells.typical(amount, row) for amount in (row.median_cost_usd, row.p95_cost_usd)]
        figures = (f"{row.calls:,}", *cells.costs_by_kind(row, kinds), cells.cost(row), share)
        costs.add_row(*labels, *figures, *[bar] * has_bars, *[*spread, cells.failures(row)] * has_spread, style=style)
        amounts = (row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens)
        split = (cells.tokens(amount) if any(amounts) else cells.NONE for amount in amounts)
        counts.add_row(*labels, cells.total_tokens(row), *split, cells.percent(row.cache_hit_rate), style=style)
    yield from (costs, counts)


def _names(by: str, keys: list[str | None]) -> Mapping[str | None, str | None]:
    if by in ("project", "source"):
        return cells.short_names(keys)
    return {key: key[:8] if key and by == "session" else key for key in keys}
