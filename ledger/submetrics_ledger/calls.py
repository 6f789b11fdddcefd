"""Calls: the lines of one or more logs, with parts merged, copies dropped and dollars worked out."""

import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import IO, Any

import msgspec

from . import lines
from .lines import Line
from .prices import Prices

SUMMED = ("total_tokens", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "dollars", "gap")


class Call(msgspec.Struct, gc=False):
    """Only what grouping and filtering need, so that a million fit in memory. `Ledger.parts` has the rest."""

    ended: float
    session: str | None
    project: str | None
    skill: str | None
    tag: str | None
    model: str | None
    model_id: str | None
    subagent_type: str | None
    status: str
    accuracy: str
    total_tokens: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    dollars: float
    gap: int  # tokens less those priced; below zero in a part that prices what an earlier one reported
    lacking: str | None  # a model without a rate
    source: str
    part: int
    offset: int
    earlier: tuple[tuple[int, int], ...] = ()  # the number and offset of each other part

    @property
    def offsets(self) -> list[int]:
        return [offset for _, offset in (*sorted(self.earlier), (self.part, self.offset))]

    @property
    def unpriced_tokens(self) -> int:
        return max(0, self.gap)

    @property
    def cost(self) -> float | None:
        """None, not zero, when nothing of the call has a price."""
        return (
            None
            if not self.dollars and (self.accuracy == "unknown" or 0 < self.gap >= self.total_tokens)
            else self.dollars
        )


class Ledger:
    def __init__(self, paths: Iterable[str], prices: Prices, optional: Container[str] = ()) -> None:
        """A file that is no log is an error, unless it is `optional`: then it is among the skipped."""
        self.sources = list(dict.fromkeys(paths))
        self.skipped = lines.Skipped()
        self.split_logs: set[str] = set()  # those that hold a call's later parts without its earlier ones
        self._shell_logs: defaultdict[str | None, set[str]] = defaultdict(set)  # by session
        self._prices = prices
        self._labels: dict[Any, Any] = {}
        self._copies: dict[str, IO[bytes]] = {}
        best: dict[int, Call] = {}
        for path in self.sources:
            found = self._read(path, best, is_optional=path in optional)
            if best:
                for key, call in found.items():
                    _keep_fuller(best, key, call)
            else:
                best = found
        self.calls = list(best.values())

    def doubled_sessions(self) -> set[str | None]:
        """Those with the shell plugin's lines in one log and ours in another. No id ties the two together."""
        shell = self._shell_logs
        return {call.session for call in self.calls if call.session in shell and call.source not in shell[call.session]}

    def parts(self, calls: Iterable[Call]) -> Iterator[tuple[Call, list[Line]]]:
        """Each call with its lines, in the order of their parts."""
        for source, run in groupby(calls, attrgetter("source")):
            with self._open(source) as file:
                for call in run:
                    yield call, [lines.decode(lines.at(file, offset)) for offset in call.offsets]

    def raw_lines(self, calls: Iterable[Call]) -> Iterator[bytes]:
        """The calls' lines as they stand in their logs, and in that order."""
        offsets: dict[str, list[int]] = {source: [] for source in self.sources}
        for call in calls:
            offsets[call.source] += call.offsets
        for source, wanted in offsets.items():
            with self._open(source) as file:
                yield from (lines.at(file, offset) for offset in sorted(wanted))

    def _open(self, path: str) -> IO[bytes]:
        if path not in self._copies and not Path(path).is_file():  # a pipe cannot be read twice
            with open(path, "rb") as pipe:
                self._copies[path] = tempfile.NamedTemporaryFile()  # noqa: SIM115
                shutil.copyfileobj(pipe, self._copies[path])
                self._copies[path].flush()
        return open(self._copies[path].name if path in self._copies else path, "rb", buffering=lines.BUFFER)

    def _read(self, path: str, best: dict[int, Call], *, is_optional: bool) -> dict[int, Call]:
        found: dict[int, Call] = {}
        ranks: Counter[object] = Counter()
        with self._open(path) as file:
            for offset, line in lines.read(file, path, self.skipped, is_optional=is_optional):
                call = self._call(line, path, offset)
                # A hash takes half the memory of the id. Two of a million calls share one in 30 million such logs.
                if line.agent_id:
                    key = hash((line.session, line.agent_id))
                else:
                    likeness = hash((line.session, call.ended, line.total_tokens))
                    ranks[likeness] += 1
                    self._shell_logs[line.session].add(path)
                    key = hash((likeness, ranks[likeness]))
                if (held := found.get(key)) is None:
                    found[key] = call
                elif call.part == held.part or any(call.part == part for part, _ in held.earlier):
                    _keep_fuller(best, key, held)  # logs that were joined into one file
                    found[key] = call
                else:
                    found[key] = _merged(held, call)
        if len(self.sources) > 1 and any(call.part > len(call.earlier) + 1 for call in found.values()):
            self.split_logs.add(path)
        return found

    def _call(self, line: Line, path: str, offset: int) -> Call:
        ended, total, usage = line.ts.timestamp(), line.total_tokens or 0, line.usage or ()
        dollars, covered, lacking = self._prices.of(usage, ended)
        model_id = lines.main_model(usage)
        # Calls share their equal strings. The seven that come in few combinations are looked up as one.
        shared = self._labels.setdefault
        kind = line.attributed_skill, line.skill, line.model, model_id, line.subagent_type, line.status, line.accuracy
        skill, tag, model, model_id, subagent_type, status, accuracy = shared(kind, kind)
        return Call(
            ended, shared(line.session, line.session), shared(line.project, line.project),
            skill, tag, model, model_id, subagent_type, status, accuracy,
            total, line.input_tokens or 0, line.output_tokens or 0,
            line.cache_read_tokens or 0, line.cache_write_tokens or 0,
            dollars, total - covered, lacking, path, line.part, offset,
        )  # fmt: skip


def _merged(one: Call, other: Call) -> Call:
    """Counts add up. For the rest, the last part speaks."""
    first, last = (one, other) if one.part < other.part else (other, one)
    for name in SUMMED:
        setattr(last, name, getattr(first, name) + getattr(last, name))
    last.model_id, last.lacking = last.model_id or first.model_id, last.lacking or first.lacking
    last.earlier = (*last.earlier, *first.earlier, (first.part, first.offset))
    return last


def _keep_fuller(best: dict[int, Call], key: int, call: Call) -> None:
    if (held := best.get(key)) is None or _fullness(call) > _fullness(held):
        best[key] = call


def _fullness(call: Call) -> tuple[object, ...]:
    has_path = any(mark in (call.project or "") for mark in "/\\")  # an original says more than its redacted copy
    return call.total_tokens, call.accuracy == "exact", call.status == "completed", has_path
