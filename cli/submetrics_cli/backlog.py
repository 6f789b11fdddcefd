"""What the transcripts on disk hold and a log lacks."""

import functools
import itertools
import os
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from submetrics_client import files
from submetrics_client.claude import discovery, older, process
from submetrics_client.claude.session import SHORT_ID, Session, claude_folder
from submetrics_client.log.checkpoint import Checkpoint
from submetrics_client.log.commit import commit, lines_for
from submetrics_client.log.fields import COUNTED
from submetrics_client.log.places import Places
from submetrics_client.log.validity import MAX_LINE_BYTES
from submetrics_client.sessions.owners import all_owners
from submetrics_client.sessions.sweep import unlogged
from submetrics_ledger import lines

from .jobs import Job, Record, parse, results_of

QUIET_S = 3600  # a subagent with no ending counts as cut off after this long, unless its session is open
BATCH = 500
LOCK_WAIT_S = 120


@dataclass
class Backlog:
    places: Places
    checkpoint: Checkpoint
    open_sessions: set[str]
    sessions: list[tuple[Session, dict[str, str]]] = field(default_factory=list)  # each with its transcripts
    jobs: list[Job] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)
    unrecognised: list[str] = field(default_factory=list)  # transcripts in which we find no usage
    shell_sessions: set[str] = field(default_factory=set)  # those that were skipped
    running: int = 0

    @classmethod
    def find(cls, places: Places, folders: Mapping[str, bool] | None = None, since: float = 0) -> "Backlog":
        """`folders` says of each whether it is an archive, in which nothing runs any more."""
        backlog = cls(places, Checkpoint(None, _read_line), _open_sessions(places))
        backlog.checkpoint.catch_up_with(places.log)
        for folder, is_archive in (folders or {f"{claude_folder()}/projects": False}).items():
            for project in discovery.projects_in(folder, backlog.faults):
                for session, transcripts in discovery.sessions_in(project, backlog.faults):
                    backlog.sessions.append((session, transcripts))
                    over_before = 0 if session.id in backlog.open_sessions else time.time() - QUIET_S
                    backlog._plan(session, transcripts, since, float("inf") if is_archive else over_before)
        return backlog

    def _plan(self, session: Session, transcripts: dict[str, str], since: float, over_before: float) -> None:
        grown = unlogged(transcripts, self.checkpoint.logged_sizes(session.id))
        stats = {agent: files.stat(path) for agent, path in sorted(grown.items()) if os.path.lexists(path)}
        wanted = {agent: grown[agent] for agent, stat in stats.items() if stat.changed >= since or not stat.changed}
        main = files.stat(session.path or "")
        has_inline = main.changed >= since and older.may_have_inline_agents(session)
        if wanted or has_inline:
            size = sum(stats[each].size for each in wanted) + main.size * has_inline
            self.jobs.append(Job(session.id, session.path or "", wanted, has_inline, size, over_before))

    def records(self, advance: Callable[[int], object] = id, processes: int | None = None) -> Iterator[Record]:
        """A record for each subagent that has ended. `advance` is told of the bytes read."""
        homes: dict[str, str] = {}
        for job, result in zip(self.jobs, results_of(self.jobs, processes), strict=True):
            self.faults |= result.faults
            self.unrecognised += result.unrecognised
            self.running += result.running
            advance(job.size)
            if result.homeless and not homes:
                homes = {agent: session for session, calls in self.checkpoint.offsets.items() for agent in calls}
            for record in result.records:
                agent_id, logged = record["agent_id"], self.checkpoint.offsets.get(record["session"], {})
                if agent_id in result.homeless and len(agent_id) > SHORT_ID and agent_id not in logged:
                    record["session"] = homes.setdefault(agent_id, record["session"])
                if record["session"] in self.checkpoint.shell_sessions:
                    self.shell_sessions.add(record["session"])
                else:
                    yield record

    def commit(self, records: Iterator[Record]) -> Iterator[Record]:
        """Yield the lines that were written."""
        while batch := list(itertools.islice(records, BATCH)):
            deadline = time.monotonic() + LOCK_WAIT_S
            written = commit(
                self.places, batch, deadline, encode=msgspec.json.encode, sync=True, checkpoint=self.checkpoint
            )
            yield from filter(None, written)

    def would_commit(self, records: Iterator[Record]) -> Iterator[Record]:
        """Yield the lines that would be written."""
        batch = list(records)
        if not os.path.exists(self.places.log):
            return filter(None, lines_for(batch, lambda *_: []))
        with files.open_regular(self.places.log) as log:
            self.checkpoint.catch_up(log)
            return filter(None, lines_for(batch, functools.partial(self.checkpoint.lines, log)))


def _read_line(raw: bytes) -> Record:
    """The hook's rule for a valid line, by way of the reports' quicker decoder."""
    try:
        lines.decode(raw)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return {}
    line = parse(raw) if len(raw) <= MAX_LINE_BYTES else {}
    # This release may understand the transcript of a call that was logged without a count, so it is read again.
    return line if not line or line.get("accuracy") in COUNTED else {**line, "transcript_bytes": 0}


def _open_sessions(places: Places) -> set[str]:
    # Hooks note their sessions beside the usual log, which need not be the one that is being filled.
    owned = (*all_owners(places), *all_owners(Places()))
    return {each.session.id for each in owned if each.session and each.live} | set(process.registered())
