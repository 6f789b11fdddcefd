"""The layout of a line's `causes`: by group, then by cause, a row of token counts."""

from __future__ import annotations

from .names import short_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

COLUMNS = ("cache_read", "cache_write", "input", "cache_write_1h", "output")  # the rates that they are paid at
READ, OUTPUT = 0, 4
MISS, MISS_AFTER_PAUSE = "cache_miss", "cache_miss:pause"  # a pause that the one-hour cache would have outlasted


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
