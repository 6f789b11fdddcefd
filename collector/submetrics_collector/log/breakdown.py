"""The layout of a line's `causes` and `what_if`: by group, then by label, a row of token counts."""

from __future__ import annotations

from .names import short_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

COLUMNS = ("cache_read", "cache_write", "input", "cache_write_1h", "output")  # the rates that they are paid at
READ, WRITE, OUTPUT = 0, 1, 4
OPENING, MISS = "opening", "cache_miss"
EARLIER = "earlier:"  # before a label: those tokens were there before the prompt

# The labels of `what_if`. Its rows are within those of `causes`, or were never paid, so no sum includes them.
THOUSAND = "opening"  # what 1,000 tokens of the opening paid
IDLE = "idle"  # what the conversation from before an idle hour paid
SHORT_CACHE = "5m"  # what a five-minute cache would have written, where the one-hour cache was read
BEYOND = "beyond:"  # and then a key of LIMITS: what results paid for all that this limit would cut
LIMITS = {"Read": 5000, "mcp": 5000, "Bash": 10_000}  # tokens, and for Bash characters. Lines rely on these figures


def columns_of(entry: Json) -> list[int]:
    """The tokens of an entry of `usage`."""
    hour = entry["cache_write_1h_tokens"]
    return [
        entry["cache_read_tokens"],
        entry["cache_write_tokens"] - hour,
        entry["input_tokens"],
        hour,
        entry["output_tokens"],
    ]


def group_of(entry: Json) -> str:
    """Entries of one group have much the same rates."""
    speed = " fast" if entry["speed"] == "fast" else ""
    return f"{short_name(entry['model'])} {entry['prompt_over']}{speed}"
