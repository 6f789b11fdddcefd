"""One report in three forms."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import click
import msgspec
from rich.console import RenderableType
from rich.text import Text

from submetrics_ledger.index.query import Query
from submetrics_ledger.summary import Sums

from ..terminal import console, printable
from .notes import notes_on
from .period import period_of
from .renderers import as_markdown_text, for_terminal, in_markdown
from .selection import Selection
from .sheets import Sheet

Row = dict[str, Any]
Drawn = Sheet[Any] | RenderableType
TABLE_ROWS = 20
# Where the list separator is a semicolon, a cell also starts after each of those. The last signs are full-width.
FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')


class Report(NamedTuple):
    query: Query  # all that the total covers, though a limit may show fewer
    total: Sums
    columns: Sequence[str]
    rows: Iterable[Row]
    draw: Callable[[], Iterable[Drawn]]
    extras: Callable[[], Row] = dict  # further keys of the JSON
    has_rows_of_other_scope: bool = False
    tells_period: bool = True  # else it is of one session or call, and gives its times


def show(report: Report, selection: Selection, form: str) -> None:
    if not report.total.kinds and not report.has_rows_of_other_scope:
        click.echo(selection.why_empty, err=form != "table")
    if form == "json":
        _print_json(
            {
                **report.extras(),
                "rows": iter(report.rows),
                "total": report.total,
                "skipped_lines": selection.opened.skipped_lines,
                "scope": selection.scope,
            }
        )
    elif form == "csv":
        print_csv(report.columns, report.rows)
    elif report.total.kinds:
        terminal = console()
        if report.tells_period or report.query.filters.since or report.query.filters.until:
            terminal.print(f"Period: {period_of(report.query)}\n", style="dim")
        for piece in report.draw():
            is_path = isinstance(piece, Text) and bool(piece.no_wrap)
            terminal.print(for_terminal(piece) if isinstance(piece, Sheet) else piece, soft_wrap=is_path)
            terminal.print()
        for note in notes_on(report.query, report.total):
            terminal.print(printable(note), style="dim")


def print_with_remarks(sheet: Sheet[Any], remarks: Sequence[str], footnote: str, form: str) -> None:
    """As a table or in Markdown."""
    if form == "markdown":
        click.echo(in_markdown(sheet))
        click.echo("".join(f"\n- {as_markdown_text(remark)}" for remark in remarks))
        return
    terminal = console()
    if sheet.rows:
        terminal.print(for_terminal(sheet))
        terminal.print()
    terminal.print("\n".join(map(printable, remarks)), soft_wrap=True)
    terminal.print(footnote, style="dim")


def most_rows(limit: int | None, form: str, in_a_table: int = TABLE_ROWS) -> int | None:
    """None for all."""
    return (in_a_table if limit is None and form == "table" else limit) or None


def print_csv(columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_inert(row[column]) for column in columns] for row in rows)


def _print_json(document: Row) -> None:
    """As `json.dumps` with an indent of two, but rows are printed as they come, so that they need not fit in memory."""

    def text(value: object, indent: str) -> str:
        return json.dumps(value, indent=2, default=msgspec.to_builtins).replace("\n", f"\n{indent}")

    write = sys.stdout.write
    for number, (key, value) in enumerate(document.items()):
        write(f'{"," if number else "{"}\n  "{key}": ')
        if not isinstance(value, Iterator):
            write(text(value, "  "))
            continue
        count = 0
        for count, row in enumerate(value, 1):
            write(f"{',' if count > 1 else '['}\n    {text(row, '    ')}")
        write("\n  ]" if count else "[]")
    write("\n}\n")


def _inert(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    return FORMULA_START.sub(r"\1'", printable(value))
