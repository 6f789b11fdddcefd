"""Where a call spent: each of its parts at its own time and place, and on each of its models."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from submetrics_collector.log.names import short_name

from .lines import Line, Usage, main_model
from .prices import Prices

BY_PART = ("skill", "project", "branch", "pr")  # each part of a stretch counts under its own
WITH_THOSE = ("attributed_by", "skill_version", "skill_setup", "cwd", "started_ms", "start_context_tokens")


class Piece(msgspec.Struct, gc=False):
    part: int
    ended: float
    model: str | None
    model_id: str | None
    usage: Sequence[Usage]
    dollars: float
    unpriced_tokens: int
    total_tokens: int
    duration_ms: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    requests: int
    denied_calls: int
    place: Any = None  # the fields of its part's line, if they are not the same for the whole call

    def field(self, name: str, whole: Line) -> Any:
        return self.place[name] if self.place and name in self.place else getattr(whole, name)


SUMMED = Piece.__struct_fields__[Piece.__struct_fields__.index("total_tokens") : -1]  # a line has these too


def sum_of(pieces: Sequence[Piece]) -> Piece:
    """With the time and the model of the last."""
    sums = {name: sum(getattr(piece, name) for piece in pieces) for name in ("unpriced_tokens", *SUMMED)}
    usage = [used for piece in pieces for used in piece.usage]
    return msgspec.structs.replace(pieces[-1], usage=usage, dollars=math.fsum(each.dollars for each in pieces), **sums)


def pieces_of(whole: Line, parts: Sequence[Line], prices: Prices) -> list[Piece]:
    """They add up to the call. Empty if there is nothing to tell apart."""
    # Tokens that one part only reported can be in the `usage` of a later one, so `usage` decides where it is complete.
    is_explained = sum(used.tokens() for used in whole.usage or ()) == whole.total_tokens
    if whole.kind == "main":
        moves = any(getattr(part, name) != getattr(whole, name) for part in parts for name in BY_PART)
        own = (*BY_PART, *WITH_THOSE) * moves
    else:  # a subagent can only enter a worktree
        own = ("branch", "pr") * (len({part.branch for part in parts} - {None}) > 1)
    pieces = []
    for part in parts:
        for piece in _pieces(part, prices, is_explained=is_explained):
            piece.place = {name: getattr(part, name) for name in own} or None
            pieces.append(piece)
    return pieces if len(pieces) > 1 and all(piece.unpriced_tokens >= 0 for piece in pieces) else []


def _pieces(part: Line, prices: Prices, *, is_explained: bool) -> Iterator[Piece]:
    by_model: dict[str | None, list[Usage]] = defaultdict(list)
    for used in part.usage or ():
        if used.tokens() or used.web_searches:
            by_model[used.model if is_explained else main_model(part.usage or ())].append(used)
    ended = part.ts.timestamp()
    # The model that the line names comes last, and gets what `usage` does not split, such as the time.
    models = sorted(by_model, key=lambda model: short_name(model) == part.model) or [None]
    for model_id in models:
        usage = by_model[model_id]
        sums = {name: (getattr(part, name) or 0) * (model_id == models[-1]) for name in SUMMED}
        if is_explained:
            sums |= {name: sum(getattr(used, name) for used in usage) for name in SUMMED if hasattr(Usage, name)}
            sums["total_tokens"] = sum(map(Usage.tokens, usage))
        priced = prices.of(usage, ended)
        model = short_name(model_id) if len(models) > 1 else part.model
        if any(sums.values()) or priced.dollars:
            yield Piece(
                part.part, ended, model, model_id, usage, priced.dollars, sums["total_tokens"] - priced.tokens, **sums
            )
