"""Calls: the lines of a subagent, merged and priced. A stretch of the main conversation has the same shape."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from submetrics_client.log.parts import merge

from .cost import Cost
from .lines import Line, main_model
from .pieces import SUMMED, Piece, pieces_of
from .prices import Prices


class Span(NamedTuple):
    start: float
    end: float


class Call(Line, kw_only=True, gc=False):
    """It has the fields of a line, with zero for a sum that is not known."""

    if TYPE_CHECKING:
        total_tokens: int = 0
        duration_ms: int = 0
        input_tokens: int = 0
        output_tokens: int = 0
        cache_read_tokens: int = 0
        cache_write_tokens: int = 0
        requests: int = 0
        denied_calls: int = 0

    ended: float
    model_id: str | None
    spent: Cost
    unpriced_model: str | None
    source: str
    parts: Sequence[Line]
    pieces: Sequence[Piece]  # empty if it spent all at one time, on one model
    place: tuple[int, int] | None = None  # of its first line in an index: the number of the log, and the offset
    left_out: Sequence[Line] = ()  # the parts that a filter took from it

    @property
    def cost(self) -> float | None:
        return self.spent.usd

    @property
    def dollars(self) -> float:
        return self.spent.dollars

    @property
    def unpriced_tokens(self) -> int:
        return self.spent.unpriced_tokens

    @property
    def spans(self) -> list[Span]:
        """When each part ran."""
        return [Span(part.ts.timestamp() - (part.duration_ms or 0) / 1000, part.ts.timestamp()) for part in self.parts]

    @property
    def started(self) -> float:
        return min(span.start for span in self.spans)

    @property
    def began(self) -> float:
        """For putting work in order. Without `started_ms` it is good to a second, and ties keep the log's order."""
        return math.ceil(self.started) if self.started_ms is None else self.started_ms / 1000

    @property
    def is_by_tag(self) -> bool:
        """Whether it has its skill from a tag, its own or an ancestor's, and not from Claude Code."""
        return self.attributed_by in ("tag", "parent") or (self.is_tagged and self.kind == "subagent")

    @property
    def is_tagged(self) -> bool:
        """Whether it has its skill from a tag of its own."""
        return bool(self.tag) and self.attributed_by in (None, "tag")

    def narrowed_to(self, pieces: Sequence[Piece]) -> "Call":
        """The same call with only some of its spending."""
        if len(pieces) == len(self.pieces):
            return self
        last, numbers = pieces[-1], {piece.part for piece in pieces}
        return msgspec.structs.replace(
            self,
            **{name: sum(piece.sums[name] for piece in pieces) for name in SUMMED},
            ended=last.ended,
            model=last.model,
            model_id=last.model_id,
            spent=cost_of(self, sum(piece.dollars for piece in pieces), sum(piece.unpriced_tokens for piece in pieces)),
            parts=[part for part in self.parts if part.part in numbers],
            pieces=pieces,
            left_out=[*self.left_out, *(part for part in self.parts if part.part not in numbers)],
        )


def call_of(parts: Sequence[Line], prices: Prices, source: str = "") -> Call:
    """`parts` are in their order."""
    whole = parts[0] if len(parts) == 1 else msgspec.convert(merge(msgspec.to_builtins(parts)), Line)
    dollars, unpriced_tokens, model_id, unpriced_model = 0.0, whole.total_tokens or 0, None, None
    for part in parts:  # each at the rates of its own day
        ended = part.ts.timestamp()
        priced = prices.of(part.usage or (), ended)
        dollars, unpriced_tokens = dollars + priced.dollars, unpriced_tokens - priced.tokens
        model_id, unpriced_model = main_model(part.usage or ()) or model_id, priced.unpriced_model or unpriced_model
    call = Call(
        *msgspec.structs.astuple(whole),
        ended=ended,
        model_id=model_id,
        spent=cost_of(whole, dollars, max(0, unpriced_tokens)),
        unpriced_model=unpriced_model,
        source=source,
        parts=parts,
        pieces=pieces_of(whole, parts, prices) if len(parts) > 1 or len(whole.usage or ()) > 1 else (),
    )
    for name in SUMMED:
        if getattr(call, name) is None:
            setattr(call, name, 0)
    return call


def cost_of(line: Line, dollars: float, unpriced_tokens: int) -> Cost:
    return Cost(dollars, unpriced_tokens, int(line.accuracy != "exact"), int(line.accuracy == "unknown"))
