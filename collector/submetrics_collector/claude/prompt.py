"""What a prompt consists of, as it grows and shrinks. docs/why.md has the rules and an example."""

from __future__ import annotations

from ..log.breakdown import BEYOND, EARLIER, IDLE, LIMITS, OPENING, THOUSAND
from .steps import MESSAGES, SUMMARY, TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    Tokens = dict[str, float]  # by label
    Additions = list[tuple[str, int]]  # each one's label and bytes

BYTES_A_TOKEN = 4  # only where no count tells
TASK, SYSTEM = f"{OPENING}:task", f"{OPENING}:system"
# What stays of a result over its limit, in the limit's unit. `Read` is cut there, but the others go to a file.
KEPT = {"Read": LIMITS["Read"], "mcp": 300, "Bash": 2000}
SMALL_SHARE = 0.02  # of a prompt. Tools with less are taken together, which keeps a line short
OTHER_TOOLS = f"{EARLIER}tool:(others)"


def is_opening(label: str) -> bool:
    return label.removeprefix(EARLIER).startswith(OPENING)


def opening_of(tokens: int, additions: Additions) -> Tokens:
    """In the order in which it is cached."""
    parts = [(label if is_opening(label) or label == SUMMARY else TASK, size) for label, size in additions]
    if not any(is_opening(label) for label, _ in additions):
        return {OPENING: tokens}
    if not any(label.startswith(TOOLS) for label, _ in parts):  # the system prompt and the tools are not recorded
        parts.insert(0, (OPENING, max(0, tokens * BYTES_A_TOKEN - sum(size for _, size in parts))))
    places = {OPENING: 0, TOOLS: 0, f"{OPENING}:mcp": 1, SYSTEM: 2, TASK: 4, SUMMARY: 4}
    return shared(tokens, sorted(parts, key=lambda part: places.get(":".join(part[0].split(":")[:2]), 3)))


def shared(tokens: float, additions: Additions) -> Tokens:
    """By their size."""
    whole = sum(size for _, size in additions) or 1
    return summed((label, tokens * size / whole) for label, size in additions)


def summed(counts: Iterable[tuple[str, float]]) -> Tokens:
    sums: Tokens = {}
    for label, count in counts:
        sums[label] = sums.get(label, 0) + count
    return sums


def as_earlier(tokens: Tokens) -> Tokens:
    earlier = summed((EARLIER + label.removeprefix(EARLIER), count) for label, count in tokens.items())
    least = SMALL_SHARE * sum(earlier.values())
    small = {label for label, count in earlier.items() if label.startswith(f"{EARLIER}tool:") and count < least}
    return summed((OTHER_TOOLS if label in small else label, count) for label, count in earlier.items())


def watched_as_earlier(watched: Tokens) -> Tokens:
    return summed((EARLIER + label if label.startswith(BEYOND) else label, count) for label, count in watched.items())


def after_compaction(context: Tokens, tokens: int, summary: str = SUMMARY) -> Tokens:
    """The opening is sent afresh, without its task. All else is the summary, and the files that come back with it."""
    kept = {label: count for label, count in context.items() if is_opening(label) and TASK not in label}
    scale = min(1, tokens / (sum(kept.values()) or 1))
    kept = {label: count * scale for label, count in kept.items()}
    return {**kept, summary: max(0, tokens - sum(kept.values()))}


def shrunk(context: Tokens, watched: Tokens, tokens: int) -> tuple[Tokens, Tokens]:
    """All but the opening shrinks in proportion."""
    opening = sum(count for label, count in context.items() if is_opening(label))
    of_opening = min(1, tokens / (opening or 1))
    of_rest = max(0, tokens - opening) / ((sum(context.values()) - opening) or 1)
    smaller, watched = (
        {label: count * (of_opening if is_opening(label) else of_rest) for label, count in each.items()}
        for each in (context, watched)
    )
    return smaller, watched


def growth_of(tokens: int, answer: str, output: int, answer_bytes: int, additions: Additions) -> tuple[Tokens, Tokens]:
    """What is new, and how much of it is beyond a limit. `answer_bytes` is given where `output` is a placeholder."""
    additions = additions or [(MESSAGES, 1)]
    whole = sum(size for _, size in additions) or 1
    own = max(output, tokens * answer_bytes / (answer_bytes + whole))
    if own > tokens:  # not all of the answer was sent again, as when its thinking is dropped
        own = max(0, tokens - whole / BYTES_A_TOKEN)
    beyond = (_beyond(label, (tokens - own) * size / whole, size) for label, size in additions)
    return summed([(answer, own), *shared(tokens - own, additions).items()]), summed(filter(None, beyond))


def _beyond(label: str, tokens: float, size: int) -> tuple[str, float] | None:
    tool = "mcp" if label.startswith("tool:mcp__") else label.removeprefix("tool:")
    amount = size if tool == "Bash" else tokens
    if amount <= LIMITS.get(tool, amount):
        return None
    return BEYOND + tool, tokens * (1 - KEPT[tool] / amount)


def watched_in_opening(opening: Tokens) -> Tokens:
    return {THOUSAND: min(1000, sum(opening.values()))}


def watched_after_idling(context: Tokens) -> Tokens:
    return {IDLE: sum(count for label, count in context.items() if not is_opening(label))}
