"""Finding what the logs lack of a session: the main conversation, and subagents whose ending fired nothing."""

from __future__ import annotations

import time

from .. import files
from ..log.checkpoint import Checkpoint
from .memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container

    from ..claude.session import Session
    from ..log.places import Places
    from ..values import Json

BATCH = 50
OLD_S = 24 * 3600


def sweep(
    places: Places,
    session: Session,
    send: Callable[[list[Json]], object],
    *,
    over_before: float = 0,
    running: Container[str] = (),
) -> bool:
    """Send the records that the logs lack. Return whether nothing is left to do.

    A subagent last active before the time `over_before` has lost its Claude Code, and so has ended.
    A file that cannot be read, or not by the session's deadline, is noted in its faults and tried again later.
    """
    transcripts, written = session.transcripts(), files.stat(session.path or "")
    if not transcripts and not written.size:
        return not session.faults
    memory = Memory.load(f"{places.session(session.id)}/swept")
    main_sizes = _checkpoint(places.main, session).logged_sizes(session.id)
    waiting = {}
    # The shell plugin's lines name no agent, so we would count their calls twice.
    if transcripts and not (checkpoint := _checkpoint(places, session)).shell_sessions:
        waiting = unlogged(transcripts, {**memory.elsewhere, **main_sizes, **checkpoint.logged_sizes(session.id)})

    records: list[Json] = []
    is_done, unfinished = True, set(waiting)
    for size, agent_id in sorted((files.stat(path).size, agent_id) for agent_id, path in waiting.items()):
        if not memory.has_time_for(agent_id, session.deadline):
            is_done = False
        elif agent_id not in running:
            found = _records(session, agent_id, waiting[agent_id], over_before, memory)
            if found is not None:
                if not found or found[-1]["status"] != "interrupted":  # "Move to background" resumes those elsewhere
                    unfinished.discard(agent_id)
                records += found
                if not any((each["session"], each["agent_id"]) == (session.id, agent_id) for each in found):
                    memory.elsewhere[agent_id] = size
    try:
        from .main import main_records

        is_over = written.changed < over_before
        records += main_records(places, session, main_sizes, memory, is_over=is_over, running=unfinished)
    except Exception as error:  # whatever the main transcript holds, the subagents are logged
        session.note_fault(session.path, error)
    for start in range(0, len(records), BATCH):
        send(records[start : start + BATCH])
    memory.save()
    # A record of this session counts as done only once a later sweep finds it in the log.
    return is_done and not session.faults and all(each["session"] != session.id for each in records)


def _checkpoint(places: Places, session: Session) -> Checkpoint:
    checkpoint = Checkpoint.load(places, session.id)
    checkpoint.catch_up_with(places.log)
    checkpoint.save()
    return checkpoint


def unlogged(transcripts: dict[str, str], logged_sizes: dict[str, int]) -> dict[str, str]:
    """The transcripts that are new to the log, or have grown since."""
    return {agent: path for agent, path in transcripts.items() if files.stat(path).size > logged_sizes.get(agent, -1)}


def _records(session: Session, agent_id: str, path: str, over_before: float, memory: Memory) -> list[Json] | None:
    from ..claude.endings import records_if_ended  # most sweeps find nothing to read

    started = time.monotonic()
    try:
        agent = session.agent(agent_id, path)
        records = records_if_ended(session, agent, over_before)
    except Exception as error:  # whatever one file holds, the others go on
        session.note_fault(path, error)
        if isinstance(error, TimeoutError) and error.filename == path:
            memory.too_slow[agent_id] = {"when": time.time(), "seconds": time.monotonic() - started}
        return None
    # The session that started it may have expired since it was logged there. Only a backfill can tell.
    is_old_piece = agent.size and not agent.has_beginning and time.time() - files.stat(path).changed > OLD_S
    return [] if is_old_piece and records and records[-1]["session"] == session.id else records
