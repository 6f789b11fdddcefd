"""A sheet in each form that people read: for a terminal, in Markdown, and for the page."""

import re
from collections.abc import Iterator
from typing import Any

from rich import box, table
from rich.console import RenderableType
from rich.text import Text

from ..terminal import printable
from .sheets import Column, Kind, R, Sheet
from .shortening import ShortenedCell, Shortener


def for_terminal(sheet: Sheet[R]) -> table.Table:
    headers = (
        table.Column(each.title, justify="right" if each.is_figure else "left", no_wrap=each.kind is not Kind.NAME)
        for each in sheet.columns
    )
    drawn = table.Table(
        *headers,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        caption=Text(f"{sheet.hidden:,} more; -n 0 shows all.", "dim") if sheet.hidden else None,
        caption_justify="left",
    )
    for cells in zip(*(_cells(column, sheet) for column in sheet.columns), strict=True):
        drawn.add_row(*cells)
    if (total := sheet.total) is not None:
        drawn.add_row(
            "Total", *(each.text(total) if each.kind is Kind.FIGURE else "" for each in sheet.columns[1:]), style="bold"
        )
    return drawn


def _cells(column: Column[R], sheet: Sheet[R]) -> Iterator[RenderableType]:
    texts = list(map(column.text, sheet.rows))
    shortener = Shortener(texts)
    for row, text in zip(sheet.rows, texts, strict=True):
        style = "dim" if column.value(row) is None else column.style(row) if column.style else ""
        if column.kind is Kind.NAME:
            yield ShortenedCell(Text.assemble(*column.lead(row) if column.lead else ()), text, shortener, style)
        else:
            yield Text(text, style, no_wrap=True, overflow="ellipsis")


def in_markdown(sheet: Sheet[R]) -> str:
    rows = (
        (each.title for each in sheet.columns),
        ("--:" if each.is_figure else ":--" for each in sheet.columns),
        *([as_markdown_text(each.text(row)) for each in sheet.columns] for row in sheet.rows),
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def as_markdown_text(text: str) -> str:
    """No text from a log may become markup, a link or a mention."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", printable(text))
    return escaped.replace("@", "@\u200b").replace("://", ":\u200b//")


def for_page(sheet: Sheet[R]) -> list[dict[str, Any]]:
    """Each row by its columns' titles."""
    return [
        {each.title: each.value(row) if each.kind is Kind.SHARE else each.text(row) for each in sheet.columns}
        for row in sheet.rows
    ]
