"""Reading a call's `causes` and `what_if`, which each cover the call so far."""

import operator
from collections import defaultdict

import msgspec

from submetrics_collector.log.breakdown import COLUMNS, columns_of, group_of

from .call import Call
from .lines import NO_CAUSES, Line
from .record import Count

Rows = dict[str, list[int]]  # by label. A row may lack the zeros at its end
NO_TOKENS = [0] * len(COLUMNS)
WHAT_IF = "what_if"  # the cause under which such rows are kept beside the real ones
_decode = msgspec.json.Decoder(dict[str, dict[str, list[Count]]] | None).decode


def breakdown_of(part: Line) -> dict[str, Rows]:
    """By group."""
    try:
        groups = _decode(part.causes) or {}
        for group, rows in (_decode(part.what_if) or {}).items():
            groups.setdefault(group, {}).update({f"{WHAT_IF}:{label}": row for label, row in rows.items()})
    except (ValueError, msgspec.DecodeError):
        return {}
    return groups


def breakdowns_by_part(call: Call) -> dict[int, tuple[dict[str, Rows], Rows]]:
    """A breakdown and the usage that it covers, both by group.

    A part shares the next one's if it has none, or a coarser one.
    """
    shares, earlier = {}, dict[str, Rows]()
    breakdown: dict[str, Rows] = {}
    whole: Rows = defaultdict(lambda: NO_TOKENS)
    parts = sorted((*call.parts, *call.left_out), key=lambda part: part.part)
    last_fine = max((part.part for part in parts if part.what_if != NO_CAUSES), default=0)
    for part in parts:
        shares[part.part] = breakdown, whole
        for entry in map(msgspec.structs.asdict, part.usage or ()):
            whole[group_of(entry)] = added(whole[group_of(entry)], columns_of(entry))
        if (part.what_if != NO_CAUSES or part.part > last_fine) and (found := breakdown_of(part)):
            so_far = {group: {label: padded(row) for label, row in rows.items()} for group, rows in found.items()}
            breakdown.update({group: _gain(rows, earlier.get(group, {})) for group, rows in so_far.items()})
            earlier, breakdown, whole = so_far, {}, defaultdict(lambda: NO_TOKENS)
    return shares


def added(one: list[int], other: list[int] | tuple[int, ...]) -> list[int]:
    return list(map(operator.add, one, other))


def padded(row: list[int]) -> list[int]:
    return (row + NO_TOKENS)[: len(COLUMNS)]


def _gain(rows: Rows, earlier: Rows) -> Rows:
    return {
        label: [max(0, now - was) for now, was in zip(row, earlier.get(label, NO_TOKENS), strict=True)]
        for label, row in rows.items()
    }
