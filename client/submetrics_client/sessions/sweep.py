"""Finding the subagents of a session that have ended, for the endings that name no agent or fire nothing."""

from __future__ import annotations

import time

from .. import files
from ..log import troubles
from ..log.checkpoint import Checkpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container

    from ..claude.session import Session
    from ..log.places import Places
    from ..values import Json

BATCH = 50


def sweep(
    places: Places,
    session: Session,
    send: Callable[[list[Json]], object],
    deadline: float,
    *,
    over_before: float = 0,
    running: Container[str] = (),
) -> bool:
    """Send a record for each ended subagent that the log lacks. Return whether there was none.

    A subagent last active before the time `over_before` has lost its Claude Code, and so has ended.
    """
    transcripts = session.transcripts()
    if not transcripts:
        return True
    checkpoint = Checkpoint.load(places, session.id)
    checkpoint.catch_up_with(places.log)
    checkpoint.save()
    if checkpoint.shell_sessions:  # those lines name no agent, so we would count their calls twice
        return True

    is_clean = True
    records: list[Json] = []
    for agent_id, path in unlogged(transcripts, checkpoint.sizes(session.id)).items():
        if time.monotonic() > deadline:
            is_clean = False
            break
        from ..claude.endings import record_if_ended  # most sweeps find nothing to read

        try:
            record = (
                None if agent_id in running else record_if_ended(session, session.agent(agent_id, path), over_before)
            )
        except OSError as error:
            troubles.note(places, f"could not read a transcript: {error}")
            continue
        if record:
            is_clean = is_clean and record["session"] != session.id  # another's is never in our checkpoint
            records.append(record)
        if len(records) == BATCH:
            send(records)
            records = []
    if records:
        send(records)
    return is_clean


def unlogged(transcripts: dict[str, str], logged_sizes: dict[str, int]) -> dict[str, str]:
    """The transcripts that are new to the log, or have grown since."""
    return {agent: path for agent, path in transcripts.items() if files.stat(path).size > logged_sizes.get(agent, -1)}
