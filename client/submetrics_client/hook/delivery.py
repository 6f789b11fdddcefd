"""Getting records into the log: by the daemon, else directly, else by the spool."""

from __future__ import annotations

import time

from ..log import spool, troubles
from . import connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..log.places import Places
    from ..values import Json

ACK_WAIT_S = 1.0


def deliver(places: Places, records: list[Json], deadline: float) -> None:
    """Raises `OSError` only when even the spool cannot be written."""
    # Half of the time is kept for the way without the daemon.
    wait = min(ACK_WAIT_S, (deadline - time.monotonic()) / 2)
    reply = connection.ask(places, {"op": "commit", "records": records}, wait)
    if reply.get("ok") is True:
        return
    if reply:
        troubles.note(places, f"the daemon refused a commit, so the hook made it: {reply.get('error')}")

    from ..log.commit import commit

    try:
        commit(places, records, deadline)
    except OSError as error:
        troubles.note(places, f"could not write the log, so records wait in the spool: {error}")
        spool.put(places, records)
