"""What the transcripts on disk hold and a log lacks."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from submetrics_client import files
from submetrics_client.claude import process
from submetrics_client.claude.session import Session, sessions_on_disk
from submetrics_client.log.checkpoint import Checkpoint
from submetrics_client.log.fields import COUNTED
from submetrics_client.log.parts import next_part
from submetrics_client.log.places import Places
from submetrics_client.sessions.owners import all_owners
from submetrics_client.sessions.sweep import unlogged

from .jobs import Job, Record, results_of

QUIET_S = 3600  # a subagent with no ending counts as cut off after this long, unless its session is open


@dataclass
class Backlog:
    places: Places
    checkpoint: Checkpoint
    open_sessions: set[str]
    jobs: list[Job] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    unrecognised: list[str] = field(default_factory=list)  # transcripts in which we find no usage
    running: int = 0

    @classmethod
    def find(cls, places: Places, since: float = 0) -> "Backlog":
        sessions = sessions_on_disk()
        backlog = cls(places, Checkpoint(session.id for session in sessions), _open_sessions(places))
        backlog.checkpoint.catch_up_with(places.log)
        for session in sessions:
            if session.id not in backlog.checkpoint.shell_sessions:
                backlog._look_at(session, since)
        return backlog

    def _look_at(self, session: Session, since: float) -> None:
        if not os.access(session.folder or "", os.R_OK | os.X_OK):
            self.unreadable.append(f"{session.folder}: Permission denied")
        grown = unlogged(session.transcripts(), self._counted_sizes(session))
        stats = {agent: files.stat(path) for agent, path in sorted(grown.items()) if os.path.lexists(path)}
        if wanted := {agent: grown[agent] for agent, stat in stats.items() if stat.changed >= since}:
            over_before = 0 if session.id in self.open_sessions else time.time() - QUIET_S
            self.jobs.append(
                Job(session.id, session.path, wanted, sum(stats[each].size for each in wanted), over_before)
            )

    def _counted_sizes(self, session: Session) -> dict[str, int]:
        """Leaves out the calls logged without a count: this release may understand their transcripts."""
        sizes = self.checkpoint.sizes(session.id)
        if not sizes:
            return {}
        with open(self.places.log, "rb") as log:
            last_parts = {agent: self.checkpoint.lines(log, session.id, agent)[-1] for agent in sizes}
        return {agent: size for agent, size in sizes.items() if last_parts[agent].get("accuracy") in COUNTED}

    def records(self, advance: Callable[[int], object] = id, processes: int | None = None) -> Iterator[Record]:
        """A record for each subagent that has ended. `advance` is told of the bytes read."""
        for job, result in zip(self.jobs, results_of(self.jobs, processes), strict=True):
            self.unreadable += result.unreadable
            self.unrecognised += result.unrecognised
            self.running += result.running
            advance(job.size)
            yield from result.records

    def would_add(self, record: Record) -> Record | None:
        """The line that committing a record would write."""
        if not os.path.exists(self.places.log):
            return record
        with open(self.places.log, "rb") as log:
            self.checkpoint.catch_up(log)
            return next_part(record, self.checkpoint.lines(log, record["session"], record["agent_id"]))


def _open_sessions(places: Places) -> set[str]:
    # Hooks note their sessions beside the usual log, which need not be the one that is being filled.
    owned = (*all_owners(places), *all_owners(Places()))
    return {each.session.id for each in owned if each.session and each.live} | set(process.registered())
