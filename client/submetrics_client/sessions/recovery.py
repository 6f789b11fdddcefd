"""Closing the sessions whose Claude Code has gone: log what it left running, then clear the state."""

from __future__ import annotations

import os
import time

from .. import files
from ..log import troubles
from .owners import all_owners, owners_in
from .sweep import sweep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..log.places import Places
    from ..values import Json
    from .owners import Owners

TOTAL_WAIT_S = 60  # old releases write none
UNOWNED_S = 3600  # how long a checkpoint is kept for a session that no process has claimed


def recover(places: Places, send: Callable[[list[Json]], object], deadline: float) -> None:
    """The session that was tried longest ago comes first, so that a slow one does not keep the others waiting."""
    collect_totals(places, send, deadline)
    for owners in sorted(all_owners(places), key=lambda owners: files.stat(owners.folder).changed):
        if time.monotonic() > deadline:
            return
        close(places, owners, send, deadline)


def collect_totals(places: Places, send: Callable[[list[Json]], object], deadline: float) -> None:
    """When a session is left for another, Claude Code writes its total only after our hook has returned."""
    for name in files.names(places.left):
        marker, session = f"{places.left}/{name}", owners_in(f"{places.sessions}/{name}").session
        is_due = session and time.time() - files.stat(marker).changed < TOTAL_WAIT_S
        if session and files.read(marker) != b"%d" % files.stat(session.path or "").size:  # it has grown since
            session.deadline = deadline
            sweep(places, session, send)
            troubles.note_faults(places, session.faults)
            totals = session.conversation().totals
            is_due = is_due and not (totals and totals[-1]["position"] > int(files.read(marker) or 0))
        if not is_due:
            files.remove(marker)


def close(places: Places, owners: Owners, send: Callable[[list[Json]], object], deadline: float) -> None:
    """A session's state stays until the logs have all of it."""
    if not owners.gone and (owners.live or time.time() - files.stat(owners.folder).changed < UNOWNED_S):
        return
    if session := owners.session:
        session.deadline = deadline
        # The first sweep logs; the second finds nothing left.
        is_done = any(sweep(places, session, send, over_before=owners.over_before) for _ in range(2))
        troubles.note_faults(places, session.faults)
        if not is_done:
            return
    for path in owners.gone:
        files.remove(path)
    _clear_if_unowned(owners.folder)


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
