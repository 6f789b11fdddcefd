"""Totals by a key."""

from collections.abc import Iterator

from msgspec.structs import asdict
from rich.table import Table

from submetrics_ledger.summary import Sums

from . import cells
from .output import Report, most_rows, table
from .selection import Selection


def report(selection: Selection, by: str, limit: int | None, form: str) -> Report:
    every, total = selection.chosen.summary(by)
    most = most_rows(limit, form) or len(every)
    rows = every[-most:] if by == "day" else every[:most]

    def draw() -> Iterator[Table]:
        names = {row.key: row.key[:8] if row.key and by == "session" else row.key for row in rows}
        if by in ("project", "source"):
            names = cells.short_names(names)
        costs = table(f"<{by.title()}", "Calls", "Cost", "Share", "|", "Median", "p95", "Failed")
        kinds = ("Input", "Output", "Cache read", "Cache write")
        counts = table(f"<{by.title()}", "Tokens", *kinds, "Cache hit", hidden=len(every) - len(rows))
        for row in (*rows, total):
            label, style = ("Total", "bold") if row is total else (cells.name(names[row.key]), None)
            share = ("", "") if row is total else (cells.percent(row.share), cells.bar(row.share))
            spread = (cells.typical(amount, row) for amount in (row.median_cost_usd, row.p95_cost_usd))
            costs.add_row(label, f"{row.calls:,}", cells.cost(row), *share, *spread, f"{row.failures:,}", style=style)
            amounts = (row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens)
            split = (cells.tokens(amount) if any(amounts) else cells.NONE for amount in amounts)
            counts.add_row(label, cells.total_tokens(row), *split, cells.percent(row.cache_hit_rate), style=style)
        yield from (costs, counts)

    return Report(selection.chosen, total, Sums.__struct_fields__, map(asdict, rows), draw, lambda: {"by": by})
