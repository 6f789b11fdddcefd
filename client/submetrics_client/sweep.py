"""Finding the subagents of a session that have ended, for the endings that name no agent or fire nothing."""

from __future__ import annotations

import time

from . import files, troubles
from .checkpoint import Checkpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container

    from .claude.agent import Agent
    from .claude.session import Session
    from .places import Places
    from .values import Json

BATCH = 50
SETTLE_S = 0.3  # after this long, a file that was being flushed is whole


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
        try:
            record = None if agent_id in running else ended_record(session, session.agent(agent_id, path), over_before)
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
    return {agent: path for agent, path in transcripts.items() if files.stat(path)[0] > logged_sizes.get(agent, -1)}


def ended_record(session: Session, agent: Agent, over_before: float) -> Json | None:
    from .record import record_of

    changed = max(files.stat(agent.path)[1], files.stat(agent.meta_path)[1])
    is_over = (files.stat(agent.path)[1] or changed) < over_before
    agent.read_to_ending(changed + SETTLE_S if is_over or agent.is_finished else 0)
    if agent.transcript.size and not (agent.transcript.has_beginning and (agent.transcript.ending or not is_over)):
        from .claude.pieces import join

        session, agent = join(session, agent)
    status = status_of(session, agent, is_over=is_over)
    return record_of(session, agent, status) if status else None


def status_of(session: Session, agent: Agent, *, is_over: bool) -> str | None:
    """How a subagent ended, by what has been read of it. None while it may run."""
    transcript = agent.transcript
    if transcript.ending:
        return transcript.ending
    if transcript.may_have_ended and (agent.is_finished or session.conversation().has_completed(agent.id)):
        return "completed"
    awaits_response = not transcript.size and agent.gets_a_response
    return "interrupted" if is_over or (agent.is_finished and not awaits_response) else None
