"""Records that could not be committed, kept for the next writer."""

from __future__ import annotations

import os
import zlib

from .. import files, values
from . import troubles
from .fields import is_main

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .places import Places

MAX_TAKEN = 200  # keeps one commit short; the next takes the rest


def put(places: Places, records: list[Json]) -> None:
    for record in records:
        data = values.encode(record)
        folder = (places.main if is_main(record) else places).spool
        # Named by content, so a repeat takes no room and a call's records sort in their order.
        files.replace(f"{folder}/{record['total_tokens'] or 0:016}-{zlib.crc32(data):08x}.json", data)


def waiting(places: Places) -> list[str]:
    """For either log."""
    return [*waiting_for(places), *waiting_for(places.main)]


def waiting_for(places: Places) -> list[str]:
    return sorted(f"{places.spool}/{name}" for name in files.names(places.spool) if name.endswith(".json"))


def take(places: Places) -> dict[str, Json]:
    """Waiting records by path. Call it under the lock, and remove the paths once they are logged."""
    taken: dict[str, Json] = {}
    for path in waiting_for(places):
        from .validity import invalid_field

        try:
            with files.open_regular(path) as file:
                record = values.parse(values.encode(values.parse(file.read())))  # as the hook would have written it
            if values.text(record.get("session")) and values.text(record.get("agent_id")) and not invalid_field(record):
                taken[path] = record
            else:
                os.rename(path, f"{path}.damaged")
                troubles.note(places, f"set a damaged file of the spool aside: {path}.damaged")
        except OSError as error:
            troubles.note(places, f"could not read {path}: {error.strerror}")
        if len(taken) == MAX_TAKEN:
            break
    return taken
