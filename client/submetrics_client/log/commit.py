"""The one way into the log, for the hook, the daemon and backfill alike."""

from __future__ import annotations

import os

from .. import files, values
from . import logfile, spool
from .checkpoint import Checkpoint
from .parts import next_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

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

    Raises `OSError` when the lock is not free by `deadline` (monotonic) or the log cannot be
    written. Repeating a commit is always safe.
    """
    checkpoints: dict[str, Checkpoint] = {}

    def checkpoint_of(session: str) -> Checkpoint:
        if session not in checkpoints:
            given = checkpoint if checkpoint and checkpoint.covers(session) else None
            checkpoints[session] = given or Checkpoint.load(places, session)
        return checkpoints[session]

    for session in {record["session"] for record in records}:
        checkpoint_of(session).catch_up_with(places.log)  # a rebuild is slow, so do it before locking

    with logfile.lock(places.lock, deadline), logfile.open_for_append(places) as log:
        logfile.mend_end(log, places)
        spooled = spool.take(places)
        batch = [*spooled.values(), *records]
        for each in {checkpoint_of(record["session"]) for record in batch}:
            each.catch_up(log)
        lines = _lines_for(batch, log, checkpoints)
        logfile.append(log, b"".join(encode(line) + b"\n" for line in lines if line))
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


def _lines_for(records: list[Json], log: BinaryIO, checkpoints: dict[str, Checkpoint]) -> list[Json | None]:
    held: dict[tuple[str, str], list[Json]] = {}
    lines = []
    for record in records:
        session, agent = call = record["session"], record["agent_id"]
        if call not in held:
            held[call] = checkpoints[session].lines(log, session, agent)
        lines.append(line := next_part(record, held[call]))
        if line:
            held[call].append(line)
    return lines
