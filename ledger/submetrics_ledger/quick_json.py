"""Quicker stand-ins for the collector's parsers, for the processes that have msgspec."""

from typing import Any

import msgspec

from submetrics_collector import values
from submetrics_collector.log.validity import MAX_LINE_BYTES

from . import lines

_decode = msgspec.json.Decoder(dict[str, Any]).decode


def parse(data: bytes) -> dict[str, Any]:
    """The collector's own is more forgiving, so it gets the rows that this refuses."""
    try:
        return _decode(data)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return values.parse(data)


def read_line(raw: bytes) -> dict[str, Any]:
    """Empty for a line of a log that is not valid."""
    try:
        lines.decode(raw)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return {}
    return parse(raw) if len(raw) <= MAX_LINE_BYTES else {}
