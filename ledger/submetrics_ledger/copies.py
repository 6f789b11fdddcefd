"""Which lines make a call, when logs overlap or were joined into one file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import attrgetter

import msgspec

from submetrics_collector.log.parts import copies_in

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


def calls_and_copies(found: list[Found]) -> tuple[list[list[Found]], list[list[Found]]]:
    """Of the lines with one key, in the order read: the parts of each call, and those of each copy that is left out."""
    if len(found) == 1:
        return [found], []
    rivals = _by_rank(found) if not found[0].line.agent_id else [_ways_to_read(found)]
    ranked = [sorted(copies, key=_fullness, reverse=True) for copies in rivals]
    counted = [_with_person(copies) for copies in ranked]
    return counted, [copy for copies in ranked for copy in copies[1:]]


def _with_person(copies: list[list[Found]]) -> list[Found]:
    person = min((each.line.person for copy in copies for each in copy if each.line.person), default=None)
    lines = named([each.line for each in copies[0]], person)
    return [Found(each.log, each.offset, line) for each, line in zip(copies[0], lines, strict=True)]


def named(parts: list[Line], person: str | None) -> list[Line]:
    """The copy that counts may be the original, which names no person."""
    if not person or any(part.person for part in parts):
        return parts
    return [msgspec.structs.replace(part, person=person) for part in parts]


def _joined(copies: list[list[Found]]) -> Iterator[list[Found]]:
    """The parts from all logs, if those split the call in the same way, and no log has them all."""
    parts: dict[int, Found] = {}
    for each in (each for copy in sorted(copies, key=_fullness, reverse=True) for each in copy):
        same = parts.setdefault(each.line.part, each).line
        if (same.ts, same.total_tokens) != (each.line.ts, each.line.total_tokens):
            return
    joined = [parts[number] for number in sorted(parts)]
    if len(joined) > max(map(len, copies)) and all(_follows(one.line, other.line) for one, other in pairwise(joined)):
        yield joined


def _follows(earlier: Line, later: Line) -> bool:
    """Else the earlier comes from a log that was built afresh, and holds the later's tokens too."""
    has_same_last_request = (
        bool(later.total_tokens and later.context_tokens) and later.context_tokens == earlier.context_tokens
    )
    return later.ts > earlier.ts or (later.ts == earlier.ts and not has_same_last_request)


def _ways_to_read(found: list[Found]) -> list[list[Found]]:
    copies = list(_copies(found))
    return copies if is_total(found[0].line) else [*_joined(copies), *copies]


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
