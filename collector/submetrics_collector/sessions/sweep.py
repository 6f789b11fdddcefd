"""Finding what the logs lack of a session: the main conversation, and subagents whose ending fired nothing."""

from __future__ import annotations

import time

from .. import files
from ..log.checkpoint import Checkpoint
from .homes import records_of
from .memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container

    from ..claude.layout import SessionFiles
    from ..claude.session import Session
    from ..claude.work import Item, Work
    from ..context import Context
    from ..log.places import Places
    from ..values import Json

    Send = Callable[[list[Json]], object]

BATCH = 50


def sweep(
    places: Places,
    found: SessionFiles,
    context: Context,
    send: Send,
    *,
    over_before: float = 0,
    running: Container[str] = (),
) -> bool:
    """Send the records that the logs lack. Return whether nothing is left to do.

    A subagent last active before the time `over_before` has lost its Claude Code, and so has ended.
    A file that cannot be read, or not by the deadline, is noted in the session's faults and tried again later.
    """
    transcripts = found.transcripts()
    if not transcripts and not files.stat(found.path or "").size:
        return not found.faults
    from ..claude.fold import Fold
    from ..claude.session import Session

    memory, put_off = Memory.load(f"{places.session(found.id)}/swept"), set()
    of_main = {**memory.elsewhere, **_checkpoint(places.main, found.id).logged_sizes(found.id)}
    logged = _checkpoint(places, found.id)

    def may_read(agent_id: str) -> bool:
        if logged.shell_sessions:  # the shell plugin's lines name no agent, so we would count their calls twice
            return False
        if not memory.has_time_for(agent_id, context.deadline):
            put_off.add(agent_id)
        return agent_id not in put_off and agent_id not in running

    fold = Fold(Session(found, context, places.session(found.id)), over_before, places.main.log)
    fold.advance({**of_main, **logged.logged_sizes(found.id)}, may_read)
    memory.too_slow |= {name: {"when": time.time(), "seconds": spent} for name, spent in fold.too_slow.items()}
    records = _of_subagents(fold.work(), places, found.id, memory)
    records += _of_main(fold.work(), places, fold.session, of_main, memory)
    for start in range(0, len(records), BATCH):
        send(records[start : start + BATCH])
    memory.save()
    # A record of this session counts as done only once a later sweep finds it in the log.
    return not put_off and not found.faults and all(each["session"] != found.id for each in records)


def _of_subagents(work: Work, places: Places, session_id: str, memory: Memory) -> list[Json]:
    ended = (each for each in (*work.calls, *work.helpers) if each.has_ended)
    return [record for item in ended for record in _noting_home(item, records_of(item, places), session_id, memory)]


def _noting_home(item: Item, records: list[Json], session_id: str, memory: Memory) -> list[Json]:
    if not any((each["session"], each["agent_id"]) == (session_id, item.name) for each in records):
        memory.elsewhere[item.name] = item.size
    return records


def _of_main(work: Work, places: Places, session: Session, known: dict[str, int], memory: Memory) -> list[Json]:
    from .forks import copied_stretches

    try:
        copied = copied_stretches(places.main.log, session, known) if work.stretches else set()
    except Exception as error:  # whatever another transcript holds, the subagents are logged
        session.files.note_fault(session.files.path, error)
        return []
    memory.elsewhere |= {each.name: each.size for each in work.stretches if each.name in copied}
    own = (each for each in (*work.stretches, *work.totals) if each.name not in memory.elsewhere)
    records = [record for each in own for record in each.records]
    for call in work.absent_calls:
        found = [] if call.stretch in memory.elsewhere else records_of(call, places)
        records += _noting_home(call, found, session.files.id, memory)
    return records


def _checkpoint(places: Places, session_id: str) -> Checkpoint:
    checkpoint = Checkpoint.load(places, session_id)
    checkpoint.catch_up_with(places.log)
    checkpoint.save()
    return checkpoint
