"""A table as data: typed columns over rows. `renderers.py` draws it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Generic, TypeVar

from ..terminal import printable
from .cells import NONE, percent

R = TypeVar("R")  # a row
V = TypeVar("V")  # a column's value


class Kind(Enum):
    FIGURE = auto()
    SHARE = auto()  # of the total, which the page draws as a bar
    TEXT = auto()
    NAME = auto()  # text that may be shortened to fit


@dataclass(frozen=True)
class Column(Generic[R]):
    title: str
    kind: Kind
    value: Callable[[R], Any]
    show: Callable[[Any], str] = str
    absent: str = NONE
    style: Callable[[R], str] | None = None
    lead: Callable[[R], list[tuple[str, str]]] | None = None  # texts with their styles, which come first and stay whole

    def text(self, row: R) -> str:
        value = self.value(row)
        return self.absent if value is None else printable(self.show(value))

    @property
    def is_figure(self) -> bool:
        return self.kind in (Kind.FIGURE, Kind.SHARE)


@dataclass
class Sheet(Generic[R]):
    columns: Sequence[Column[R]]
    rows: Sequence[R]
    total: R | None = None
    hidden: int = 0  # rows that a limit left out


def figure(title: str, value: Callable[[R], V | None], show: Callable[[V], str] = str, absent: str = NONE) -> Column[R]:
    return Column(title, Kind.FIGURE, value, show, absent)


def count(title: str, value: Callable[[R], int | None]) -> Column[R]:
    return figure(title, value, "{:,}".format)


def share(value: Callable[[R], float | None]) -> Column[R]:
    return Column("Share", Kind.SHARE, value, percent)


def text(title: str, value: Callable[[R], str | None], style: str = "") -> Column[R]:
    return Column(title, Kind.TEXT, value, style=lambda _: style)


def name(title: str, value: Callable[[R], str | None], absent: str = NONE) -> Column[R]:
    return Column(title, Kind.NAME, lambda row: value(row) or None, absent=absent)
