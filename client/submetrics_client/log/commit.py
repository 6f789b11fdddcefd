"""The one way into the log, for the hook, the daemon and backfill alike."""

from __future__ import annotations

import os

from .. import files, values
from . import logfile, seal, spool
from .checkpoint import Checkpoint
from .parts import next_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..values import Json
    from .places import Places


def commit(
    places: Places,
    records: list[Json],
    deadline: float,
    *,
    encode: Callable[[Json], bytes] = values.encode,
    sync: bool = False,
    checkpoint: Checkpoint | None = None,
) -> list[Json | None]:
    """Append what the spool and `records` add to the log. Return each record's line, if it got one.

    Raises `OSError` when the lock is not free by `deadline` (monotonic), or the log cannot be
    written or is no log. Repeating a commit is always safe.
    """
    checkpoints: dict[str, Checkpoint] = {}

    def checkpoint_of(session: str) -> Checkpoint:
        if session not in checkpoints:
            given = checkpoint if checkpoint and checkpoint.covers(session) else None
            checkpoints[session] = given or Checkpoint.load(places, session)
        return checkpoints[session]

    for each in {checkpoint_of(record["session"]) for record in records}:
        each.catch_up_with(places.log)  # a rebuild is slow, so do it before locking

    with logfile.Locked(places, deadline) as log:
        generation = seal.generation(places)
        if not seal.is_intact(places, log):
            from .validity import refuse_if_no_log

            refuse_if_no_log(log, places.log)
            generation = seal.new_generation()
        logfile.mend_end(log, places)
        spooled = spool.take(places)
        batch = [*spooled.values(), *records]
        for each in {checkpoint_of(record["session"]) for record in batch}:
            each.enter(generation)
            each.catch_up(log)
        lines = lines_for(batch, lambda session, agent: checkpoints[session].lines(log, session, agent))
        logfile.append(log, b"".join(encode(line) + b"\n" for line in lines if line))
        seal.renew(places, log, generation)
        if sync:
            os.fsync(log.fileno())
        for path in spooled:
            files.remove(path)

    for record, line in zip(batch, lines):
        if not line:
            checkpoints[record["session"]].note_size(record)
    for each in checkpoints.values():
        each.save()
    return lines[len(spooled) :]


def lines_for(records: list[Json], lines_of: Callable[[str, str], list[Json]]) -> list[Json | None]:
    """What each record adds to the log's lines for its call, and to the records before it."""
    held: dict[tuple[str, str], list[Json]] = {}
    lines = []
    for record in records:
        session, agent = call = record["session"], record["agent_id"]
        if call not in held:
            held[call] = lines_of(session, agent)
        lines.append(line := next_part(record, held[call]))
        if line:
            held[call].append(line)
    return lines
