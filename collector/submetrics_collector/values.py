"""JSON values from files that we do not control, narrowed to the type that we expect."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Json = dict[str, Any]
    Parser = Callable[[bytes], Json]  # like `parse`

MAX_TEXT = 2000
MAX_COUNT = 2**53  # jq counts in doubles


def parse(data: bytes) -> Json:
    """The object in `data`; empty when there is none."""
    try:
        return mapping(json.loads(data.decode("utf-8", "replace").lstrip("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, (list, tuple)) else []


def text(value: object) -> str | None:
    """A string fit for the log: not empty, bounded, and free of lone surrogates, which jq rejects."""
    if not isinstance(value, str) or not value:
        return None
    value = value[:MAX_TEXT]
    return value if value.isascii() else value.encode("utf-8", "replace").decode()


def number(value: object) -> int | None:
    if type(value) is int:
        return value if 0 <= value < MAX_COUNT else None
    return int(value) if type(value) is float and 0 <= value < MAX_COUNT else None


def count(value: object) -> int:
    """Like `number`, with zero for none."""
    return value if type(value) is int and 0 <= value < MAX_COUNT else number(value) or 0
