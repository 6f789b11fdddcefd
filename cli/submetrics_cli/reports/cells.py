"""Figures and names as a table shows them."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from submetrics_ledger.call import Call
from submetrics_ledger.charges import Cause
from submetrics_ledger.cost import Cost, HasCostFields
from submetrics_ledger.projects import project_name
from submetrics_ledger.search import SHORT_ID
from submetrics_ledger.summary import Sums
from submetrics_ledger.words import TOO_LOW, in_dollars

from ..terminal import printable

NONE = "–"
STATUS_STYLES = {"failed": "red", "interrupted": "yellow"}


class Figures(HasCostFields, Protocol):
    @property
    def total_tokens(self) -> int: ...


def flags(status: str, indent: str, denied_calls: int = 0) -> list[tuple[str, str]]:
    """They come before a description, so that cutting a long one never hides them."""
    flag = "" if status in ("completed", "running", "unknown") else f"{printable(status)}: "
    return [
        (indent, "dim"),
        (flag, STATUS_STYLES.get(status, "")),
        (f"{denied_calls:,} denied: " * bool(denied_calls), "yellow"),
    ]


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


def bar(fraction: float | None, width: int = 10) -> str:
    whole, eighths = divmod(round((fraction or 0) * width * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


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


def description(call: Call) -> str | None:
    return call.description or {"main": "main conversation", "side": "side requests"}.get(call.kind, call.subagent_type)


def cause(cause: Cause) -> str:
    return f"{cause.cause} {cause.name}" if cause.name else cause.cause
