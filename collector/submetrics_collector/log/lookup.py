"""Searching a whole log. That is slow, and is done only when a session's files have lost something."""

from __future__ import annotations

from .. import clock, files
from .checkpoint import Checkpoint
from .parts import counted_parts, merge
from .validity import read_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def session_of(log: str, agent_id: str) -> str | None:
    """The session under which the log has this call."""
    name = agent_id.encode()
    for block in (each for each in files.blocks(log) if name in each):
        for line in (read_line(raw) for raw in block.split(b"\n") if name in raw):
            if line.get("agent_id") == agent_id:
                return str(line["session"])
    return None


def spans_of(log: str, session: str, ids: Collection[str]) -> dict[str, tuple[float, float]]:
    """For each of these stretches, a time before its first request and one after its last."""
    checkpoint, spans = Checkpoint(session), dict.fromkeys(ids, (0.0, 0.0))
    checkpoint.catch_up_with(log)
    for name in spans.keys() & checkpoint.offsets.get(session, {}).keys():
        with files.open_regular(log) as file:
            line = merge(counted_parts(checkpoint.lines(file, session, name)))
        seconds, ended = (line.get("duration_ms") or 0) / 1000, clock.seconds(line["ts"]) or 0
        if started_ms := line.get("started_ms"):
            spans[name] = (started_ms + 1) / 1000, (started_ms + 2) / 1000 + seconds
        else:  # `ts` is good to a second
            spans[name] = ended - seconds, ended + 1
    return spans
