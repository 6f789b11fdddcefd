"""Figures and names as a table shows them."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Protocol

from rich.text import Text

from submetrics_ledger.call import Call
from submetrics_ledger.causes import Cause
from submetrics_ledger.cost import Cost, HasCostFields
from submetrics_ledger.projects import project_name
from submetrics_ledger.summary import Sums
from submetrics_ledger.words import TOO_LOW, in_dollars

from ..terminal import printable
from .shortening import ShortenedCell, Shortener

NONE = "–"
SHORT_ID = 8
STATUS_STYLES = {"failed": "red", "interrupted": "yellow"}


class Figures(HasCostFields, Protocol):
    @property
    def total_tokens(self) -> int: ...


def name(text: str | None, absent: str = "(none)", style: str = "") -> Text:
    return Text(printable(text) if text else absent, style if text else "dim", no_wrap=True, overflow="ellipsis")


def names(texts: Mapping[str | None, str | None]) -> dict[str | None, Text | ShortenedCell]:
    """The cells of a column, by the key that each text is for."""
    shortener = Shortener(printable(text) for text in texts.values() if text)
    return {
        key: ShortenedCell(Text(), printable(text), shortener) if text else name(None) for key, text in texts.items()
    }


def task(description: str | None, status: str, indent: str = "") -> Text:
    return Text.assemble(
        _flag(status, indent), name(description, "(no description)"), no_wrap=True, overflow="ellipsis"
    )


def tasks(calls: Sequence[Call], depths: Iterable[int] = ()) -> Iterator[ShortenedCell]:
    """A column of descriptions."""
    texts = [printable(description(call) or "(no description)") for call in calls]
    shortener = Shortener(texts)
    for call, text, depth in zip(calls, texts, chain(depths, repeat(0)), strict=False):
        yield ShortenedCell(_flag(call.status, indent(depth), call.denied_calls), text, shortener)


def _flag(status: str, indent: str, denied_calls: int = 0) -> Text:
    """It comes first, so that cutting a long description never hides it."""
    flag = "" if status in ("completed", "running", "unknown") else f"{printable(status)}: "
    denied = f"{denied_calls:,} denied: " * bool(denied_calls)
    return Text.assemble((indent, "dim"), (flag, STATUS_STYLES.get(status, "")), (denied, "yellow"))


def short_ids(calls: Sequence[Call]) -> list[str | None]:
    """Without the word that starts the id of a turn or a teammate. Those that would clash stay whole."""
    whole = [printable(call.agent_id or "") for call in calls]
    short = [(rest if len(rest := each.rpartition("-")[2]) >= SHORT_ID else each)[:SHORT_ID] for each in whole]
    meanings = Counter(dict(zip(whole, short, strict=True)).values())
    return [(each if meanings[each] == 1 else full) or None for each, full in zip(short, whole, strict=True)]


def failures(sums: Sums) -> str:
    """The shell plugin's lines do not say whether a call failed."""
    if sums.unknown_status and not sums.failures:
        return "unknown"
    return f"{sums.failures:,}{TOO_LOW * bool(sums.unknown_status)}"


def indent(depth: int) -> str:
    return "  " * min(depth - 1, 6) + "└ " if depth else ""


def dollars(amount: float | None) -> str:
    return NONE if amount is None else in_dollars(amount)


def typical(amount: float | None, sums: Figures) -> str:
    """A median or the like, of the calls behind `sums`."""
    return str(Cost(amount, inexact_calls=sums.inexact_calls)) if amount else dollars(amount)


def cost(sums: Figures) -> str:
    return str(Cost.of(sums))


def tokens(count: int) -> str:
    for size, unit in ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{unit}" if count < size * 999.5 else f"{count / size:,.0f}{unit}"
    return str(count)


def total_tokens(sums: Figures) -> str:
    return (
        NONE
        if sums.inexact_calls and not sums.total_tokens
        else tokens(sums.total_tokens) + TOO_LOW * bool(sums.inexact_calls)
    )


def percent(fraction: float | None) -> str:
    return NONE if fraction is None else "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def bar(fraction: float | None, width: int = 10) -> Text:
    whole, eighths = divmod(round((fraction or 0) * width * 8), 8)
    return Text("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip(), "cyan")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def moment(when: float) -> str:
    local = time.localtime(when)
    return time.strftime("%b %d %H:%M" if local.tm_year == time.localtime().tm_year else "%Y-%m-%d", local)


def short_names(keys: Iterable[str | None]) -> dict[str | None, str | None]:
    """Each path's last name; where two share it, with the folder above; where that is shared too, the path."""
    paths = set(filter(None, keys))
    names: dict[str | None, str | None] = {None: None, "": None} | {path: path for path in paths}
    for shorten in (lambda path: "/".join(path.split("/")[-2:]), project_name):
        uses = Counter(map(shorten, paths))
        names |= {path: shorten(path) for path in paths if uses[shorten(path)] == 1}
    return names


KIND_HEADERS = {"main": "Main", "subagent": "Subagents", "side": "Side"}


def kinds_apart(total: Sums) -> list[str]:
    """The kinds that get a column each. None, if there is only one."""
    return list(KIND_HEADERS) if len(total.kinds) > 1 else []


def costs_by_kind(sums: Sums, kinds: list[str]) -> list[str]:
    return [cost(sums.kinds[kind]) if kind in sums.kinds else NONE for kind in kinds]


def description(call: Call) -> str | None:
    return call.description or {"main": "main conversation", "side": "side requests"}.get(call.kind, call.subagent_type)


def cause(cause: Cause) -> str:
    return f"{cause.cause} {cause.name}" if cause.name else cause.cause
