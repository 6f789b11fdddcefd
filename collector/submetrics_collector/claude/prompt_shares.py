"""Charging each request's prompt to whatever put its tokens there. docs/why.md has the rules and an example."""

from __future__ import annotations

from .. import clock
from ..log.breakdown import COLUMNS, MISS, MISS_AFTER_PAUSE, OUTPUT, READ, columns_of, group_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .steps import Request

SHORT_CACHE_S, LONG_CACHE_S = 300, 3600


class Causes:
    """Its attributes are plain JSON. Tokens are fractions here, and are rounded once, for a line."""

    def __init__(self) -> None:
        self.context: dict[str, float] = {}  # what the latest prompt consists of
        self.prompt = 0
        self.output = 0
        self.answered: object = None  # the timestamp
        self.model: str | None = None
        self.sums: dict[str, dict[str, list[float]]] = {}  # as in a line's `causes`
        self.pending: Json = {}  # the latest request, which a later row may still revise

    def begin(self, request: Request, *, is_new_prompt: bool = False) -> None:
        """`is_new_prompt` is for the main conversation, where all before a prompt is `earlier`."""
        self.settle()
        additions = [
            ("messages" if each.is_message else f"tool:{each.name or ''}", each.size) for each in request.before
        ]
        self.pending = {"additions": additions, "time": request.row.get("timestamp"), "is_new_prompt": is_new_prompt}

    def revise(self, usage: list[Json]) -> None:
        if self.pending:
            self.pending["usage"] = usage

    def settle(self) -> None:
        request, self.pending = self.pending, {}
        if "usage" not in request:
            return
        last, *others = request["usage"]
        self.add_other(others)
        counts = columns_of(last)
        if prompt := sum(counts[:OUTPUT]):
            sums = self.sums.setdefault(group_of(last), {})
            new = self._grow_to(prompt, request)
            self._charge(sums, counts, new, last, request["time"])
            _row(sums, "output")[OUTPUT] += counts[OUTPUT]
            self.prompt, self.output, self.answered, self.model = prompt, counts[OUTPUT], request["time"], last["model"]
        else:
            self.add_other([last])

    def add_other(self, usage: list[Json]) -> None:
        for entry in usage:
            row = _row(self.sums.setdefault(group_of(entry), {}), "other")
            row[:] = map(sum, zip(row, columns_of(entry)))

    def _grow_to(self, prompt: int, request: Json) -> dict[str, float]:
        """Return what is new in the prompt. `context` becomes what is left of the one before."""
        if not self.context:
            return {"opening": prompt}
        if request["is_new_prompt"]:
            self.context = {"earlier": self.prompt}
        growth = prompt - self.prompt
        if growth < 0:
            opening = min(self.context.get("opening", 0), prompt)
            scale = (prompt - opening) / ((self.prompt - self.context.get("opening", 0)) or 1)
            self.context = {
                cause: opening if cause == "opening" else count * scale for cause, count in self.context.items()
            }
            return {}
        own = min(growth, self.output)
        new: dict[str, float] = {"earlier" if request["is_new_prompt"] else "own_output": own}
        additions = request["additions"] or [("messages", 1)]
        whole = sum(size for _, size in additions)
        for cause, size in additions:
            new[cause] = new.get(cause, 0) + (growth - own) * size / whole
        return new

    def _charge(
        self, sums: dict[str, list[float]], counts: list[int], new: dict[str, float], used: Json, time: object
    ) -> None:
        """What was sent before counts as read. Where it was not read, the miss bears the rest of its price."""
        new_tokens = sum(new.values())
        sent = sum(counts[:OUTPUT]) - new_tokens
        missed, uncached = sent - min(counts[READ], sent), sum(counts[READ + 1 : OUTPUT])
        for cause, count in self.context.items():
            _row(sums, cause)[READ] += count
        left: list[float] = [max(0, counts[READ] - sent), *counts[READ + 1 : OUTPUT]]
        if missed >= 0.5:
            row = _row(sums, MISS_AFTER_PAUSE if self._long_cache_would_hold(used, time) else MISS)
            for column in range(READ + 1, OUTPUT):
                row[column] += counts[column] * missed / uncached
                left[column] -= counts[column] * missed / uncached
        for cause, count in new.items():
            if count:
                self.context[cause], row = self.context.get(cause, 0) + count, _row(sums, cause)
                for column, tokens in enumerate(left):
                    row[column] += tokens * count / new_tokens

    def _long_cache_would_hold(self, used: Json, time: object) -> bool:
        """Each model has a cache of its own, and some gateways have none."""
        pause = (clock.seconds(time) or 0) - (clock.seconds(self.answered) or 0)
        return SHORT_CACHE_S < pause <= LONG_CACHE_S and used["model"] == self.model and used["cache_write_tokens"] > 0

    def cut(self) -> Json:
        """End a stretch of the main conversation, and return its `causes`."""
        self.settle()
        sums, self.sums = self.sums, {}
        return {group: _rounded(rows) for group, rows in sums.items()}

    def so_far(self, other: list[Json] | None = None) -> Json:
        """A line's `causes`. `other` is the usage of requests that are in no transcript."""
        copy = Causes()
        sums = {group: {cause: list(row) for cause, row in rows.items()} for group, rows in self.sums.items()}
        vars(copy).update(vars(self), context=dict(self.context), sums=sums)
        copy.settle()
        copy.add_other(other or [])
        return copy.cut()


def _row(sums: dict[str, list[float]], cause: str) -> list[float]:
    return sums.get(cause) or sums.setdefault(cause, [0.0] * len(COLUMNS))


def _rounded(rows: dict[str, list[float]]) -> dict[str, list[int]]:
    """Each column keeps its sum. Zeros at the end of a row are left out, to keep the line short."""
    exact, given, rounded = [0.0] * len(COLUMNS), [0] * len(COLUMNS), {}
    for cause, row in rows.items():
        exact = [total + count for total, count in zip(exact, row)]
        whole = [round(total) - earlier for total, earlier in zip(exact, given)]
        given = [round(total) for total in exact]
        while whole and not whole[-1]:
            whole.pop()
        if whole:
            rounded[cause] = whole
    return rounded
