"""Closing the sessions whose Claude Code has gone: log what it left running, then clear the state."""

from __future__ import annotations

import os
import time

from .. import files
from ..log import troubles
from .owners import all_owners
from .sweep import sweep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..log.places import Places
    from ..values import Json
    from .owners import Owners

UNOWNED_S = 3600  # how long a checkpoint is kept for a session that no process has claimed


def recover(places: Places, send: Callable[[list[Json]], object], deadline: float) -> None:
    """The session that was tried longest ago comes first, so that a slow one does not keep the others waiting."""
    for owners in sorted(all_owners(places), key=lambda owners: files.stat(owners.folder).changed):
        if time.monotonic() > deadline:
            return
        # The first sweep logs; the second finds nothing left, and so may clear.
        if not close(places, owners, send, deadline):
            close(places, owners, send, deadline)


def close(places: Places, owners: Owners, send: Callable[[list[Json]], object], deadline: float) -> bool:
    """Return whether the session needs no more care. Its state stays until the log has all of it."""
    if not owners.gone and (owners.live or time.time() - files.stat(owners.folder).changed < UNOWNED_S):
        return True
    if session := owners.session:
        session.deadline = deadline
        is_done = sweep(places, session, send, over_before=owners.over_before)
        troubles.note_faults(places, session.faults)
        if not is_done:
            return False
    for path in owners.gone:
        files.remove(path)
    _clear_if_unowned(owners.folder)
    return True


def _clear_if_unowned(folder: str) -> None:
    names = files.names(folder)
    if any(name.endswith(".owner") for name in names):
        return
    for name in names:
        files.remove(f"{folder}/{name}")
    try:
        os.rmdir(folder)
    except OSError:
        return  # claimed again this instant
