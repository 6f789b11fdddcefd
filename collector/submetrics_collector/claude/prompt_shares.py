"""Charging each request's prompt to whatever put its tokens there. docs/why.md has the rules and an example."""

from __future__ import annotations

from .. import clock
from ..log.breakdown import COLUMNS, EARLIER, MISS, OUTPUT, READ, SHORT_CACHE, WRITE, columns_of, group_of
from . import prompt
from .steps import SUMMARY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .prompt import Tokens
    from .steps import Request

    Rows = dict[str, list[float]]

SHORT_CACHE_S, LONG_CACHE_S = 300, 3600


class Causes:
    """Its attributes are plain JSON. Tokens are fractions here, and are rounded once, for a line."""

    def __init__(self) -> None:
        self.context: Tokens = {}  # what the latest prompt consists of
        self.watched: Tokens = {}  # those of its tokens that `what_if` follows
        self.latest: Json = {}  # the request that had that prompt
        self.pending: Json = {}  # the one after it, which a later row may still revise
        self.sums: dict[str, dict[str, Rows]] = {"causes": {}, "what_if": {}}  # as in a line

    def begin(self, request: Request, *, is_new_prompt: bool = False) -> None:
        """`is_new_prompt` is for the main conversation, where all before a prompt is `earlier`."""
        self.settle()
        self.pending = {
            "additions": [(each.cause, each.size) for each in request.before],
            "time": request.row.get("timestamp"),
            "effort": request.row.get("effort"),
            "is_new_prompt": is_new_prompt,
            "answer_bytes": 0,
        }

    def revise(self, usage: list[Json], request: Request) -> None:
        """`request` is its latest row."""
        if self.pending:
            size = self.pending["answer_bytes"] + request.content_bytes if request.is_placeholder else 0
            self.pending.update(usage=usage, answer_bytes=size)

    def settle(self) -> None:
        request, self.pending = self.pending, {}
        if "usage" not in request:
            return
        used, *others = request["usage"]
        counts = columns_of(used)
        self.add_other(others if any(counts[:OUTPUT]) else [*others, used])
        if any(counts[:OUTPUT]):
            request.update(prompt=sum(counts[:OUTPUT]), output=counts[OUTPUT], mode=[used["model"], used["speed"]])
            causes, what_if = (sums.setdefault(group_of(used), {}) for sums in self.sums.values())
            new, newly_watched = self._grow(request)
            left = self._charge_old(causes, what_if, counts, request["prompt"] - sum(new.values()), request)
            self._charge_new(causes, what_if, left, new, newly_watched)
            _row(causes, "output")[OUTPUT] += counts[OUTPUT]
            self.latest = {**request, "additions": (), "usage": ()}

    def add_other(self, usage: list[Json]) -> None:
        for entry in usage:
            row = _row(self.sums["causes"].setdefault(group_of(entry), {}), "other")
            row[:] = map(sum, zip(row, columns_of(entry)))

    def _grow(self, request: Json) -> tuple[Tokens, Tokens]:
        """Return what is new in the prompt, and what is to be watched of that. `context` becomes the rest."""
        tokens, additions, latest = request["prompt"], request["additions"], self.latest
        if not latest:
            opening = prompt.opening_of(tokens, additions)
            return opening, prompt.watched_in_opening(opening)
        earlier = EARLIER * request["is_new_prompt"]
        if earlier:
            self.context, self.watched = prompt.as_earlier(self.context), prompt.watched_as_earlier(self.watched)
            if self._pause_before(request) > LONG_CACHE_S:
                self.watched |= prompt.watched_after_idling(self.context)
        if any(label == SUMMARY for label, _ in additions):
            new, self.context, self.watched = prompt.after_compaction(self.context, tokens, earlier + SUMMARY), {}, {}
            return new, prompt.watched_in_opening(new)
        if tokens < latest["prompt"]:
            self.context, self.watched = prompt.shrunk(self.context, self.watched, tokens)
            return {}, {}
        answer = f"{earlier}own_output", latest["output"], latest["answer_bytes"]
        return prompt.growth_of(tokens - latest["prompt"], *answer, additions)

    def _charge_old(self, causes: Rows, what_if: Rows, counts: list[int], sent: float, request: Json) -> list[float]:
        """What was sent before counts as read. Where it was not read, the miss bears the rest of its price.

        Return the counts that are left for what is new.
        """
        for label, count in self.context.items():
            _row(causes, label)[READ] += count
        missed, uncached = max(0, sent - counts[READ]), sum(counts[READ + 1 : OUTPUT])
        paid = [count * missed / uncached for count in counts[READ + 1 : OUTPUT]] if missed >= 0.5 else []
        if paid:
            _add(causes, f"{MISS}:{self._why_missed(request)}", [0, *paid])
            opening = sum(count for label, count in self.context.items() if prompt.is_opening(label))
            # A cache loses a prompt's end first.
            shares = min(1, missed / ((sent - opening) or 1)), max(0, 1 - counts[READ] / (opening or 1))
        for label, count in self.watched.items():
            lost = count * shares[prompt.is_opening(label)] if paid else 0
            _add(what_if, label, [count - lost, *(each * lost / missed for each in paid)])
        if sent and counts[READ] and SHORT_CACHE_S < self._pause_before(request) <= LONG_CACHE_S:
            _row(what_if, SHORT_CACHE)[WRITE] += counts[READ]
        share_left = 1 - missed / uncached if paid else 1
        return [max(0, counts[READ] - sent), *(count * share_left for count in counts[READ + 1 : OUTPUT])]

    def _charge_new(self, causes: Rows, what_if: Rows, left: list[float], new: Tokens, watched: Tokens) -> None:
        """What the cache had is at the start."""
        read, uncached = left[READ], sum(left[READ + 1 :]) or 1
        for label, count in new.items():
            own = min(read, count)
            read -= own
            _add(causes, label, [own, *(each * (count - own) / uncached for each in left[READ + 1 :])])
            self.context[label] = self.context.get(label, 0) + count
        for label, count in watched.items():
            _add(what_if, label, [each * count / (sum(left) or 1) for each in left])
            self.watched[label] = self.watched.get(label, 0) + count

    def _pause_before(self, request: Json) -> float:
        now, then = clock.seconds(request["time"]), clock.seconds(self.latest.get("time"))
        return now - then if now and then else 0

    def _why_missed(self, request: Json) -> str:
        pause, efforts = self._pause_before(request), (request["effort"], self.latest["effort"])
        if not request["usage"][0]["cache_write_tokens"]:  # some gateways have no cache
            return "other"
        if pause > LONG_CACHE_S:
            return "idle"
        if request["mode"] != self.latest["mode"] or (None not in efforts and efforts[0] != efforts[1]):
            return "switch"
        return "pause" if pause > SHORT_CACHE_S else "other"

    def cut(self) -> Json:
        """End a stretch of the main conversation, and return its `causes` and `what_if`."""
        self.settle()
        sums, self.sums = self.sums, {name: {} for name in self.sums}
        return {name: {group: _rounded(rows) for group, rows in own.items() if rows} for name, own in sums.items()}

    def so_far(self, other: list[Json] | None = None) -> Json:
        """The same for a line of work that may go on. `other` is the usage of requests that are in no transcript."""
        copy = Causes()
        sums = {
            name: {group: {label: list(row) for label, row in rows.items()} for group, rows in own.items()}
            for name, own in self.sums.items()
        }
        vars(copy).update(vars(self), context=dict(self.context), watched=dict(self.watched), sums=sums)
        copy.settle()
        copy.add_other(other or [])
        return copy.cut()


def _row(rows: Rows, label: str) -> list[float]:
    return rows.get(label) or rows.setdefault(label, [0.0] * len(COLUMNS))


def _add(rows: Rows, label: str, counts: list[float]) -> None:
    row = _row(rows, label)
    for column, count in enumerate(counts):
        row[column] += count


def _rounded(rows: Rows) -> dict[str, list[int]]:
    """Each column keeps its sum. Zeros at the end of a row are left out, to keep the line short."""
    exact, given, rounded = [0.0] * len(COLUMNS), [0] * len(COLUMNS), {}
    for label, row in rows.items():
        exact = [total + count for total, count in zip(exact, row)]
        whole = [round(total) - earlier for total, earlier in zip(exact, given)]
        given = [round(total) for total in exact]
        while whole and not whole[-1]:
            whole.pop()
        if whole:
            rounded[label] = whole
    return rounded
