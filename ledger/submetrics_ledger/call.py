"""Calls: the lines of a subagent, merged and priced. A stretch of the main conversation has the same shape."""

import copy
import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from submetrics_collector.log.parts import merge

from .cost import Cost
from .lines import Line, Usage, fields_of, line_of, main_model
from .pieces import SUMMED, Piece, pieces_of, sum_of
from .prices import Prices

_sums_of = attrgetter(*SUMMED)


class Span(NamedTuple):
    start: float
    end: float


def _from(path: str) -> Any:
    return property(attrgetter(path))


class Call:
    __slots__ = ("left_out", "line", "parts", "pieces", "place", "source", "spent", "sums", "unpriced_model")

    def __init__(
        self, parts: Sequence[Line], prices: Prices, source: str = "", place: tuple[int, int] | None = None
    ) -> None:
        """`parts` are in their order. `place` is that of the first in an index: the log's number, and the offset."""
        line = parts[0] if len(parts) == 1 else line_of(merge(list(map(fields_of, parts))))
        dollars, unpriced, model_id, self.unpriced_model = 0.0, line.total_tokens or 0, None, None
        for part in parts:  # each at the rates of its own day
            ended = part.ts.timestamp()
            priced = prices.of(part.usage or (), ended)
            dollars, unpriced = dollars + priced.dollars, unpriced - priced.tokens
            model_id, self.unpriced_model = (
                main_model(part.usage or ()) or model_id,
                priced.unpriced_model or self.unpriced_model,
            )
        self.line = line  # its parts as one
        self.parts = parts
        self.left_out: Sequence[Line] = ()  # the parts that a filter took from it
        self.pieces: Sequence[Piece] = (
            pieces_of(line, parts, prices) if len(parts) > 1 or len(line.usage or ()) > 1 else ()
        )
        counts = [count or 0 for count in _sums_of(line)]
        self.sums = Piece(line.part, ended, line.model, model_id, line.usage or (), dollars, max(0, unpriced), *counts)
        self.spent = cost_of(line, dollars, max(0, unpriced))
        self.source, self.place = source, place

    ts: datetime = _from("line.ts")
    session: str | None = _from("line.session")
    agent_id: str | None = _from("line.agent_id")
    parent_agent_id: str | None = _from("line.parent_agent_id")
    prompt_id: str | None = _from("line.prompt_id")
    kind: str = _from("line.kind")
    skill: str | None = _from("line.skill")
    skill_version: str | None = _from("line.skill_version")
    subagent_type: str | None = _from("line.subagent_type")
    description: str | None = _from("line.description")
    status: str = _from("line.status")
    accuracy: str = _from("line.accuracy")
    project: str | None = _from("line.project")
    branch: str | None = _from("line.branch")
    pr: str | None = _from("line.pr")
    person: str | None = _from("line.person")

    ended: float = _from("sums.ended")
    model: str | None = _from("sums.model")
    model_id: str | None = _from("sums.model_id")
    usage: Sequence[Usage] = _from("sums.usage")
    total_tokens: int = _from("sums.total_tokens")
    input_tokens: int = _from("sums.input_tokens")
    output_tokens: int = _from("sums.output_tokens")
    cache_read_tokens: int = _from("sums.cache_read_tokens")
    cache_write_tokens: int = _from("sums.cache_write_tokens")
    requests: int = _from("sums.requests")
    duration_ms: int = _from("sums.duration_ms")
    denied_calls: int = _from("sums.denied_calls")

    cost: float | None = _from("spent.usd")
    dollars: float = _from("spent.dollars")
    unpriced_tokens: int = _from("spent.unpriced_tokens")

    @property
    def spans(self) -> list[Span]:
        """When each part ran."""
        return [Span(part.ts.timestamp() - (part.duration_ms or 0) / 1000, part.ts.timestamp()) for part in self.parts]

    @property
    def started(self) -> float:
        return (
            self.ended - self.duration_ms / 1000 if not self.pieces and len(self.parts) == 1 else min(self.spans).start
        )

    @property
    def began(self) -> float:
        """For putting work in order. Without `started_ms` it is good to a second, and ties keep the log's order."""
        return math.ceil(self.started) if self.line.started_ms is None else self.line.started_ms / 1000

    @property
    def is_by_tag(self) -> bool:
        """Whether it has its skill from a tag, its own or an ancestor's, and not from Claude Code."""
        return self.line.attributed_by in ("tag", "parent") or (self.is_tagged and self.kind == "subagent")

    @property
    def is_tagged(self) -> bool:
        """Whether it has its skill from a tag of its own."""
        return bool(self.line.tag) and self.line.attributed_by in (None, "tag")

    @property
    def moves(self) -> bool:
        """Whether its parts differ in their skill or their place."""
        return bool(self.pieces and self.pieces[0].place)

    def field_of_part(self, name: str, part: int) -> Any:
        """What that part counts under."""
        own = (piece.field(name, self.line) for piece in self.pieces if piece.part == part)
        return next(own, getattr(self.line, name))

    def spending(self) -> Iterator[tuple[Usage, float, int]]:
        """Each entry of its usage that the filters left it, with the time that sets its rates, and its part."""
        if self.pieces:
            return ((used, piece.ended, piece.part) for piece in self.pieces for used in piece.usage)
        return ((used, part.ts.timestamp(), part.part) for part in self.parts for used in part.usage or ())

    def shown_with(self, **fields: object) -> "Call":
        """The same call under another name or parent."""
        other = copy.copy(self)
        other.line = msgspec.structs.replace(self.line, **fields)
        if self.moves:
            other.pieces = [msgspec.structs.replace(each, place=(each.place or {}) | fields) for each in self.pieces]
        return other

    def narrowed_to(self, pieces: Sequence[Piece]) -> "Call":
        """The same call with only some of its spending."""
        if len(pieces) == len(self.pieces):
            return self
        other, numbers = copy.copy(self), {piece.part for piece in pieces}
        other.pieces, other.sums = pieces, sum_of(pieces)
        if place := pieces[-1].place:
            other.line = msgspec.structs.replace(self.line, **place)
        other.spent = cost_of(self.line, other.sums.dollars, other.sums.unpriced_tokens)
        other.parts = [part for part in self.parts if part.part in numbers]
        other.left_out = [*self.left_out, *(part for part in self.parts if part.part not in numbers)]
        return other


def cost_of(line: Line, dollars: float, unpriced_tokens: int) -> Cost:
    return Cost(dollars, unpriced_tokens, int(line.accuracy != "exact"), int(line.accuracy == "unknown"))
