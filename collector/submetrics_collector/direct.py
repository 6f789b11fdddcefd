"""Collecting inside the hook, when the daemon did not."""

from __future__ import annotations

import time

from .claude.event import Event
from .context import Context
from .events import Collector
from .log import spool, troubles
from .log.places import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .events import Ask
    from .values import Json

SPOOL_WAIT_S = 0.3  # for the lock, when only the spool is to be committed


def collect(log: str, record: Json, ask: Ask) -> Json:
    """Return what the hook is to print."""
    places, patience = Places(log), record["patience_s"]
    deadline = time.monotonic() + max(record["began"] + patience - time.time(), patience / 2)
    context = Context(**record["surroundings"], deadline=deadline)
    return Collector(places, Event(record), context, lambda records: deliver(places, records, deadline), ask).run()


def deliver(places: Places, records: list[Json], deadline: float) -> None:
    """Raises `OSError` only when even the spool cannot be written."""
    from .log.commit import commit

    try:
        commit(places, records, deadline if records else min(deadline, time.monotonic() + SPOOL_WAIT_S))
    except OSError as error:
        troubles.note(places, f"could not write the log, so records wait in the spool: {error}")
        spool.put(places, records)
