"""What the transcripts on disk hold and a log lacks."""

from __future__ import annotations

import functools
import io
import itertools
import os
import time
from typing import TYPE_CHECKING

from .. import files
from ..claude.layout import SHORT_ID
from ..log.checkpoint import Checkpoint
from ..log.commit import commit, lines_for
from ..log.fields import COUNTED, is_main
from .jobs import Job

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from ..claude.layout import SessionFiles
    from ..log.places import Places
    from ..values import Json, Parser
    from .jobs import Result

QUIET_S = 3600  # a subagent with no ending counts as cut off after this long, unless its session is open
BATCH = 500
LOCK_WAIT_S = 120


class Backlog:
    def __init__(self, places: Places, open_sessions: set[str], read_line: Parser) -> None:
        """`read_line` gives a valid line of the log, and nothing for another."""
        self.places = places
        self.open_sessions = open_sessions
        self.jobs: list[Job] = []
        self.faults: dict[str, str] = {}
        self.unrecognised: list[str] = []  # transcripts in which we find no usage
        self.shell_sessions: set[str] = set()  # those that were skipped
        self.running = 0
        self._homes: dict[str, str] = {}  # of the calls
        self.checkpoint, self.main_checkpoint = (
            Checkpoint(None, lambda raw: _as_logged(read_line(raw))) for _ in range(2)
        )
        self.checkpoints = {places.log: self.checkpoint, places.main.log: self.main_checkpoint}
        for path, checkpoint in self.checkpoints.items():
            checkpoint.catch_up_with(path)

    def add(self, session: SessionFiles, since: float, *, is_archived: bool) -> None:
        """Plan to read those of its files that have changed since then. In an archive, nothing runs any more."""
        logged = {**self.main_checkpoint.logged_sizes(session.id), **self.checkpoint.logged_sizes(session.id)}
        sizes = {}
        for name, path in session.transcripts().items():
            stat = files.stat(path)
            if stat.changed and stat.changed >= since and stat.size != logged.get(name):
                sizes[name] = stat.size
            elif not stat.changed and os.path.lexists(path) and name not in logged:
                self.faults[path] = "No such file or directory"  # a link to one that has expired
        main = files.stat(session.path or "")
        has_main = bool(main.changed) and main.changed >= since
        over_before = float("inf") if is_archived else 0 if session.id in self.open_sessions else time.time() - QUIET_S
        if sizes or has_main:
            size = sum(sizes.values()) + main.size * has_main
            files_of_job = session.id, session.path or "", session.loose, set(sizes), has_main
            self.jobs.append(Job(*files_of_job, logged, size, over_before, self.places.main.log))

    def records(self, results: Iterable[Result]) -> Iterator[Json]:
        """A record for all work that has ended, from the results of the jobs."""
        stretches, absent_calls = [], []
        remnants: dict[str, str] = {}
        for result in results:
            self.faults |= result.faults
            self.unrecognised += result.unrecognised
            self.running += result.running
            stretches += result.stretches
            remnants |= result.remnants
            absent_calls += result.absent_calls
            yield from self._of_subagents(result.records, result.homeless)
        # A stretch counts for the session that the log has it under, or else for the oldest that holds it.
        homes = remnants | _sessions_by_id(self.main_checkpoint)
        for stretch in sorted(stretches, key=lambda each: each.rank):
            homes.setdefault(stretch.name, stretch.record["session"])
        for stretch in stretches:
            yield from stretch.records * (homes[stretch.name] == stretch.record["session"])
        for call in absent_calls:
            if homes.get(call.stretch) in (None, call.record["session"]):
                yield from self._of_subagents(call.records, {call.name})

    def _of_subagents(self, records: list[Json], homeless: set[str]) -> Iterator[Json]:
        if homeless and not self._homes:
            self._homes = _sessions_by_id(self.checkpoint)
        for record in records:
            agent_id, logged = record["agent_id"], self.checkpoint.offsets.get(record["session"], {})
            if agent_id in homeless and len(agent_id) > SHORT_ID and agent_id not in logged:
                record["session"] = self._homes.setdefault(agent_id, record["session"])
            if record["session"] in self.checkpoint.shell_sessions and not is_main(record):
                self.shell_sessions.add(record["session"])
            else:
                yield record

    def commit(self, records: Iterator[Json], encode: Callable[[Json], bytes]) -> Iterator[Json]:
        """Yield the lines that were written."""
        while batch := list(itertools.islice(records, BATCH)):
            deadline = time.monotonic() + LOCK_WAIT_S
            yield from filter(
                None, commit(self.places, batch, deadline, encode=encode, sync=True, checkpoints=self.checkpoints)
            )

    def would_commit(self, records: Iterator[Json]) -> Iterator[Json]:
        """Yield the lines that would be written."""
        batch = list(records)
        for (path, checkpoint), wants_main in zip(self.checkpoints.items(), (False, True)):
            own = [record for record in batch if is_main(record) == wants_main]
            with files.open_regular(path) if os.path.exists(path) else io.BytesIO() as log:
                yield from filter(None, lines_for(own, functools.partial(checkpoint.lines, log)))


def _sessions_by_id(checkpoint: Checkpoint) -> dict[str, str]:
    return {each: session for session, logged in checkpoint.offsets.items() for each in logged}


def _as_logged(line: Json) -> Json:
    """A transcript is read again if this release may find a count in it, or finer causes, than its line has."""
    is_complete = line.get("accuracy") in COUNTED and ("what_if" in line or "session_total" in line)
    return line if not line or is_complete else {**line, "transcript_bytes": 0}
