"""Finding the subagents of a session that have ended, for the endings that name no agent or fire nothing."""

from __future__ import annotations

import time

from .. import cache, files
from ..log.checkpoint import Checkpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container

    from ..claude.session import Session
    from ..log.places import Places
    from ..values import Json

BATCH = 50
OLD_S = 24 * 3600
RETRY_S = 3600  # for a transcript that took too long to read


def sweep(
    places: Places,
    session: Session,
    send: Callable[[list[Json]], object],
    *,
    over_before: float = 0,
    running: Container[str] = (),
) -> bool:
    """Send a record for each ended subagent that the log lacks. Return whether nothing is left to do.

    A subagent last active before the time `over_before` has lost its Claude Code, and so has ended.
    A file that cannot be read, or not by the session's deadline, is noted in its faults and tried again later.
    """
    transcripts = session.transcripts()
    if not transcripts:
        return not session.faults
    checkpoint = Checkpoint.load(places, session.id)
    checkpoint.catch_up_with(places.log)
    checkpoint.save()
    if checkpoint.shell_sessions:  # those lines name no agent, so we would count their calls twice
        return True

    memory = Memory.load(f"{places.session(session.id)}/swept")
    waiting = unlogged(transcripts, {**memory.elsewhere, **checkpoint.logged_sizes(session.id)})
    is_done = True
    records: list[Json] = []
    for size, agent_id in sorted((files.stat(path).size, agent_id) for agent_id, path in waiting.items()):
        if agent_id in running:
            continue
        if not memory.has_time_for(agent_id, session.deadline):
            is_done = False
            continue
        record = _record(session, agent_id, waiting[agent_id], over_before, memory)
        if record is not None and (record.get("session"), record.get("agent_id")) != (session.id, agent_id):
            memory.elsewhere[agent_id] = size
        elif record:
            is_done = False  # until a later sweep finds it in the log
        records += [record] if record else []
        if len(records) == BATCH:
            send(records)
            records = []
    if records:
        send(records)
    memory.save()
    return is_done and not session.faults


def unlogged(transcripts: dict[str, str], logged_sizes: dict[str, int]) -> dict[str, str]:
    """The transcripts that are new to the log, or have grown since."""
    return {agent: path for agent, path in transcripts.items() if files.stat(path).size > logged_sizes.get(agent, -1)}


def _record(session: Session, agent_id: str, path: str, over_before: float, memory: Memory) -> Json | None:
    from ..claude.endings import record_if_ended  # most sweeps find nothing to read

    started = time.monotonic()
    try:
        agent = session.agent(agent_id, path)
        record = record_if_ended(session, agent, over_before)
    except Exception as error:  # whatever one file holds, the others go on
        session.note_fault(path, error)
        if isinstance(error, TimeoutError) and error.filename == path:
            memory.too_slow[agent_id] = {"when": time.time(), "seconds": time.monotonic() - started}
        return None
    # The session that started it may have expired since it was logged there. Only a backfill can tell.
    is_old_piece = agent.size and not agent.has_beginning and time.time() - files.stat(path).changed > OLD_S
    return {} if is_old_piece and record and record["session"] == session.id else record


class Memory:
    """What earlier sweeps of a session found, and its lines do not show."""

    def __init__(self, path: str, saved: Json) -> None:
        self._path, self._saved = path, saved
        self.elsewhere = dict(saved.get("elsewhere", {}))  # the size of each file that is no call of this session
        self.too_slow = dict(saved.get("too_slow", {}))

    @classmethod
    def load(cls, path: str) -> Memory:
        return cls(path, cache.load(path))

    def save(self) -> None:
        found = {name: table for name in ("elsewhere", "too_slow") if (table := getattr(self, name))}
        if found != self._saved:
            cache.save(self._path, found)

    def has_time_for(self, agent_id: str, deadline: float) -> bool:
        attempt = self.too_slow.get(agent_id)
        needed = 2 * attempt["seconds"] if attempt and time.time() - attempt["when"] < RETRY_S else 0
        return bool(time.monotonic() + needed < deadline)
