"""Closing the sessions whose Claude Code has gone: log what it left running, then clear the state."""

from __future__ import annotations

import os
import time

from .. import files
from ..log import troubles
from .owners import Owners, all_owners
from .sweep import sweep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..log.places import Places
    from .sweep import Send

TOTAL_WAIT_S = 60  # old releases write none
UNOWNED_S = 3600  # how long a checkpoint is kept for a session that no process has claimed


def recover(places: Places, context: Context, send: Send) -> None:
    """The session that was tried longest ago comes first, so that a slow one does not keep the others waiting."""
    collect_totals(places, context, send)
    for owners in sorted(all_owners(places, context), key=lambda owners: files.stat(owners.folder).changed):
        if time.monotonic() > context.deadline:
            return
        close(places, owners, context, send)


def collect_totals(places: Places, context: Context, send: Send) -> None:
    """When a session is left for another, Claude Code writes its total only after our hook has returned."""
    for name in files.names(places.left):
        marker, session = f"{places.left}/{name}", Owners(f"{places.sessions}/{name}", context).session
        is_due = session and time.time() - files.stat(marker).changed < TOTAL_WAIT_S
        if session and files.read(marker) != b"%d" % files.stat(session.path or "").size:  # it has grown since
            from ..claude.session import Session

            sweep(places, session, context, send)
            troubles.note_faults(places, session.faults)
            totals = Session(session, context, places.session(session.id)).conversation().totals
            is_due = is_due and not (totals and totals[-1]["position"] > int(files.read(marker) or 0))
        if not is_due:
            files.remove(marker)


def close(places: Places, owners: Owners, context: Context, send: Send) -> None:
    """A session's state stays until the logs have all of it."""
    if not owners.gone and (owners.live or time.time() - files.stat(owners.folder).changed < UNOWNED_S):
        return
    if session := owners.session:
        # The first sweep logs; the second finds nothing left.
        is_done = any(sweep(places, session, context, send, over_before=owners.over_before) for _ in range(2))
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
