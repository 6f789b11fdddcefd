"""Records that could not be committed, kept for the next writer."""

from __future__ import annotations

import zlib

from .. import files, values
from . import troubles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .places import Places

MAX_TAKEN = 200  # keeps one commit short; the next takes the rest


def put(places: Places, records: list[Json]) -> None:
    for record in records:
        data = values.encode(record)
        # Named by content, so a repeat takes no room and a call's records sort in their order.
        files.replace(f"{places.spool}/{record['total_tokens'] or 0:016}-{zlib.crc32(data):08x}.json", data)


def waiting(places: Places) -> list[str]:
    return sorted(f"{places.spool}/{name}" for name in files.names(places.spool) if name.endswith(".json"))


def take(places: Places) -> dict[str, Json]:
    """Waiting records by path. Call it under the lock, and remove the paths once they are logged."""
    taken = {}
    for path in waiting(places)[:MAX_TAKEN]:
        record = values.parse(files.read(path))
        if values.text(record.get("session")) and values.text(record.get("agent_id")):
            taken[path] = record
        else:
            troubles.note(places, f"dropped a damaged file from the spool: {path}")
            files.remove(path)
    return taken
