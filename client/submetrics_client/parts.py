"""The exactly-once rule: what a record adds to the lines that a log already holds for its call."""

from __future__ import annotations

from . import values
from .usage import KINDS, Usage, shares_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .values import Json

SUMMED = ("total_tokens", "duration_ms", *KINDS, "requests")


def next_part(record: Json, held: list[Json]) -> Json | None:
    """The line to write for a record of totals so far, or None when it brings no news."""
    if not held:
        return {**record, "part": 1}
    gain = _sum([record], "total_tokens") - _sum(held, "total_tokens")
    if gain < 0 or (gain == 0 and not _is_better_informed(record, held)):
        return None

    part = {**record, "part": max(values.number(line.get("part")) or 1 for line in held) + 1}
    for name in SUMMED:
        if record.get(name) is not None:
            part[name] = max(0, _sum([record], name) - _sum(held, name))
    usage = Usage(shares_in(record.get("usage")))
    for line in held:
        usage.add(shares_in(line.get("usage")), -1)
    part["usage"] = usage.entries()
    return part


def _sum(lines: list[Json], name: str) -> int:
    return sum(values.number(line.get(name)) or 0 for line in lines)


def _is_better_informed(record: Json, held: list[Json]) -> bool:
    return any(
        record.get(name) == best and all(line.get(name) != best for line in held)
        for name, best in (("status", "completed"), ("accuracy", "exact"))
    )
