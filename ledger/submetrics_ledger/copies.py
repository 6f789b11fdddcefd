"""Which lines make a call, when logs overlap or were joined into one file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

import msgspec

from submetrics_client.log.parts import copies_in

from .lines import Line
from .side import is_total


class Found(msgspec.Struct, order=True, gc=False):
    log: int  # its place among the logs that are read
    offset: int
    line: Line


def key_of(line: Line) -> str:
    """Lines with one key are of one call. The shell plugin's have no id, so there a key can cover several calls."""
    likeness = line.agent_id or (line.ts.timestamp(), line.total_tokens)
    return msgspec.json.encode((line.session, likeness)).decode()


def sort_out(found: list[Found]) -> tuple[list[list[Found]], list[list[Found]]]:
    """Of the lines with one key, in the order read: the parts of each call, and those of each copy that is left out."""
    if len(found) == 1:
        return [found], []
    rivals = _by_rank(found) if not found[0].line.agent_id else [list(_copies(found))]
    ranked = [sorted(copies, key=_fullness, reverse=True) for copies in rivals]
    return [copies[0] for copies in ranked], [copy for copies in ranked for copy in copies[1:]]


def _copies(found: list[Found]) -> Iterator[list[Found]]:
    for _, group in groupby(found, attrgetter("log")):
        in_log = list(group)
        if is_total(in_log[0].line):  # each states all there is
            yield from ([each] for each in in_log)
            continue
        lines = [
            {"part": each.line.part, "ts": each.line.ts, "total_tokens": each.line.total_tokens} for each in in_log
        ]
        yield from ([in_log[index] for index in way] for way in copies_in(lines))


def _by_rank(found: list[Found]) -> Iterable[list[list[Found]]]:
    """Like lines in one log are different calls. The second of them in one log is a copy of the second in another."""
    ranks: Counter[int] = Counter()
    calls: dict[int, list[list[Found]]] = {}
    for each in found:
        ranks[each.log] += 1
        calls.setdefault(ranks[each.log], []).append([each])
    return calls.values()


def _fullness(parts: list[Found]) -> tuple[object, ...]:
    last = parts[-1].line
    has_path = any(mark in (last.project or "") for mark in "/\\")  # an original says more than its redacted copy
    if is_total(last):  # a late line lowers a remainder, so the latest counts, and best of all the total itself
        return last.ts, last.session_total is not None, last.part, -(last.total_tokens or 0), has_path
    tokens = sum(part.line.total_tokens or 0 for part in parts)
    return tokens, last.accuracy == "exact", last.status == "completed", has_path
