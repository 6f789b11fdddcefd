"""JSON by the C module beneath `json`. Importing `json` itself brings in `re`, and nearly doubles the hook's time."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_float, parse_int, parse_constant = float, int, float


def object_in(data: bytes) -> dict[str, Any]:
    """Empty when there is none."""
    try:
        value, _ = _json.make_scanner(_Defaults)(data.decode("utf-8", "replace").lstrip("\ufeff \t\r\n"), 0)  # type: ignore[arg-type]
    except Exception:  # which kind depends on Python's release
        return {}
    return value if isinstance(value, dict) else {}


def line_of(value: object) -> bytes:
    encode = _json.make_encoder(
        markers=None,
        default=repr,
        encoder=_json.encode_basestring_ascii,
        indent=None,
        key_separator=":",
        item_separator=",",
        sort_keys=False,
        skipkeys=False,
        allow_nan=True,
    )
    return "".join(encode(value, 0)).encode() + b"\n"
