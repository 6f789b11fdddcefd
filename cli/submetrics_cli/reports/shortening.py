"""Cutting the texts of a column to fit, so that those that differ still do."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.text import Text

HEAD_SHARE = 3  # a third of the room goes to a text's start


class Shortener:
    """For one column. Its width is known only when the table is drawn."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = set(texts)
        self._by_width: dict[int, dict[str, str]] = {}

    def fitted(self, text: str, width: int) -> str:
        if width not in self._by_width:
            look_alike = defaultdict(list)
            for each in self._texts:
                look_alike[_cut(each, width)].append(each)
            self._by_width[width] = {
                each: short for texts in look_alike.values() for each, short in _apart(texts, width)
            }
        return self._by_width[width][text]


class ShortenedCell:
    def __init__(self, start: Text, text: str, shortener: Shortener, style: str) -> None:
        """`start` is never cut."""
        self._start, self._text, self._shortener, self._style = start, text, shortener, style

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(1, self._start.cell_len + cell_len(self._text))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        fitted = self._shortener.fitted(self._text, max(1, options.max_width - self._start.cell_len))
        yield Text.assemble(self._start, (fitted, self._style), no_wrap=True, overflow="ellipsis")


def _apart(texts: list[str], width: int) -> Iterable[tuple[str, str]]:
    """Of a few places to go on from after the start, take the one that leaves the most texts different."""
    head = width // HEAD_SHARE
    first_difference = len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))
    word_start = max(texts[0].rfind(mark, 0, first_difference) for mark in " /") + 1
    ways = [[_cut(each, width) for each in texts]]
    for start in (max(head, word_start), max(head, first_difference), -max(1, width - head - 1)):
        ways.append(
            [each if cell_len(each) <= width else _cut(f"{each[:head]}…{each[start:]}", width) for each in texts]
        )
    return zip(texts, max(ways, key=lambda way: len(set(way))), strict=True)


def _cut(text: str, width: int) -> str:
    shown = Text(text)
    shown.truncate(width, overflow="ellipsis")
    return shown.plain
