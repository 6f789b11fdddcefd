"""The one way into the log, for the hook, the daemon and backfill alike."""

from __future__ import annotations

import os

from .. import files, values
from . import logfile, seal, spool
from .checkpoint import Checkpoint
from .fields import is_main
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
    checkpoints: dict[str, Checkpoint] | None = None,
) -> list[Json | None]:
    """Append what the spool and `records` add to the logs. Return each record's line, if it got one.

    `checkpoints`, by the path of their log, cover all sessions.

    Raises `OSError` when the lock is not free by `deadline` (monotonic), or the log cannot be
    written or is no log. Repeating a commit is always safe.
    """
    lines: dict[int, Json | None] = {}
    fault = None
    for target in (places, places.main):
        own = {index: each for index, each in enumerate(records) if is_main(each) == bool(target.prefix)}
        if own or spool.waiting_for(target):
            try:
                written = _commit(
                    target, list(own.values()), deadline, encode, sync, (checkpoints or {}).get(target.log)
                )
                lines.update(zip(own, written))
            except OSError as error:  # the other log may be sound
                fault = error
    if fault:
        raise fault
    return [lines[index] for index in range(len(records))]


def _commit(
    places: Places,
    records: list[Json],
    deadline: float,
    encode: Callable[[Json], bytes],
    sync: bool,
    checkpoint: Checkpoint | None,
) -> list[Json | None]:
    checkpoints: dict[str, Checkpoint] = {}

    def checkpoint_of(session: str) -> Checkpoint:
        if session not in checkpoints:
            checkpoints[session] = checkpoint or Checkpoint.load(places, session)
        return checkpoints[session]

    for each in {checkpoint_of(record["session"]) for record in records}:
        each.catch_up_with(places.log)  # a rebuild is slow, so do it before locking

    with logfile.Locked(places, deadline) as log:
        generation = seal.generation(places)
        if not seal.is_intact(places, log):
            from .validity import refuse_if_no_log

            refuse_if_no_log(log, places.log)
            generation = seal.new_generation()
        logfile.repair_end(log, places)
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
