"""What the transcripts on disk hold and a log lacks."""

import functools
import io
import itertools
import os
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from submetrics_client import files, values
from submetrics_client.claude import discovery, older, process
from submetrics_client.claude.session import SHORT_ID, Session, claude_folder
from submetrics_client.log.checkpoint import Checkpoint
from submetrics_client.log.commit import commit, lines_for
from submetrics_client.log.fields import COUNTED, is_main
from submetrics_client.log.places import Places
from submetrics_client.log.validity import MAX_LINE_BYTES
from submetrics_client.sessions.owners import all_owners
from submetrics_client.sessions.sweep import unlogged
from submetrics_ledger import lines

from .jobs import Job, Record, Stretch, parse, results_of
from .log_settings import is_within, keepers_of

QUIET_S = 3600  # a subagent with no ending counts as cut off after this long, unless its session is open
BATCH = 500
LOCK_WAIT_S = 120


@dataclass
class Backlog:
    places: Places
    checkpoint: Checkpoint
    main_checkpoint: Checkpoint
    open_sessions: set[str]
    sessions_found: int = 0
    keepers: list[str] = field(default_factory=list)  # the projects whose log it is, if it is not for all
    of_other_projects: int = 0  # sessions
    jobs: list[Job] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)
    unrecognised: list[str] = field(default_factory=list)  # transcripts in which we find no usage
    shell_sessions: set[str] = field(default_factory=set)  # those that were skipped
    running: int = 0

    @classmethod
    def find(cls, places: Places, folders: Mapping[str, bool] | None = None, since: float = 0) -> "Backlog":
        """`folders` says of each whether it is an archive, in which nothing runs any more."""
        backlog = cls(places, Checkpoint(None, _read_line), Checkpoint(None, _read_line), _open_sessions(places))
        for path, checkpoint in backlog.checkpoints.items():
            checkpoint.catch_up_with(path)
        found = [
            (session, transcripts, is_archive)
            for folder, is_archive in (folders or {f"{claude_folder()}/projects": False}).items()
            for project in discovery.projects_in(folder, backlog.faults)
            for session, transcripts in discovery.sessions_in(project, backlog.faults)
        ]
        backlog.sessions_found = len(found)
        backlog.keepers = keepers_of(places.log, filter(None, (_folder_of(*each[:2]) for each in found)))
        for session, transcripts, is_archive in found:
            if backlog.keepers and not is_within(_folder_of(session, transcripts), backlog.keepers):
                backlog.of_other_projects += 1
                continue
            over_before = 0 if session.id in backlog.open_sessions else time.time() - QUIET_S
            backlog._plan(session, transcripts, since, float("inf") if is_archive else over_before)
        return backlog

    @property
    def checkpoints(self) -> dict[str, Checkpoint]:
        return {self.places.log: self.checkpoint, self.places.main.log: self.main_checkpoint}

    def _plan(self, session: Session, transcripts: dict[str, str], since: float, over_before: float) -> None:
        main_logged = self.main_checkpoint.logged_sizes(session.id)
        grown = unlogged(transcripts, {**main_logged, **self.checkpoint.logged_sizes(session.id)})
        stats = {agent: files.stat(path) for agent, path in sorted(grown.items()) if os.path.lexists(path)}
        wanted = {agent: grown[agent] for agent, stat in stats.items() if stat.changed >= since or not stat.changed}
        main = files.stat(session.path or "")
        has_main = bool(main.changed) and main.changed >= since
        if wanted or has_main:
            size = sum(stats[each].size for each in wanted) + main.size * has_main
            has_inline = has_main and older.may_have_inline_agents(session)
            self.jobs.append(
                Job(
                    session.id,
                    session.path or "",
                    wanted,
                    has_inline,
                    main_logged if has_main else None,
                    size,
                    over_before,
                )
            )

    def records(self, advance: Callable[[int], object] = id, processes: int | None = None) -> Iterator[Record]:
        """A record for all work that has ended. `advance` is told of the bytes read."""
        homes: dict[str, str] = {}
        stretches: list[Stretch] = []
        for job, result in zip(self.jobs, results_of(self.jobs, processes), strict=True):
            self.faults |= result.faults
            self.unrecognised += result.unrecognised
            self.running += len(result.running)
            stretches += result.stretches
            advance(job.size)
            if result.homeless and not homes:
                homes = {agent: session for session, calls in self.checkpoint.offsets.items() for agent in calls}
            for record in result.records:
                agent_id, logged = record["agent_id"], self.checkpoint.offsets.get(record["session"], {})
                if agent_id in result.homeless and len(agent_id) > SHORT_ID and agent_id not in logged:
                    record["session"] = homes.setdefault(agent_id, record["session"])
                if record["session"] in self.checkpoint.shell_sessions and not is_main(record):
                    self.shell_sessions.add(record["session"])
                else:
                    yield record
        yield from self._originals(stretches)

    def _originals(self, stretches: list[Stretch]) -> Iterator[Record]:
        """A stretch counts for the session that the log has it under, or else for the oldest that holds it."""
        homes = {each: session for session, logged in self.main_checkpoint.offsets.items() for each in logged}
        ranked = sorted(stretches, key=lambda stretch: stretch.rank)
        for _, record in ranked:
            homes.setdefault(record["agent_id"], record["session"])
        return (record for _, record in stretches if homes[record["agent_id"]] == record["session"])

    def commit(self, records: Iterator[Record]) -> Iterator[Record]:
        """Yield the lines that were written."""
        while batch := list(itertools.islice(records, BATCH)):
            deadline = time.monotonic() + LOCK_WAIT_S
            written = commit(
                self.places, batch, deadline, encode=msgspec.json.encode, sync=True, checkpoints=self.checkpoints
            )
            yield from filter(None, written)

    def would_commit(self, records: Iterator[Record]) -> Iterator[Record]:
        """Yield the lines that would be written."""
        batch = list(records)
        for (path, checkpoint), wants_main in zip(self.checkpoints.items(), (False, True), strict=True):
            own = [record for record in batch if is_main(record) == wants_main]
            with files.open_regular(path) if os.path.exists(path) else io.BytesIO() as log:
                yield from filter(None, lines_for(own, functools.partial(checkpoint.lines, log)))


def _folder_of(session: Session, transcripts: dict[str, str]) -> str | None:
    """Where it began."""
    folders = (values.text(session.opening_row(path).get("cwd")) for path in (session.path, *transcripts.values()))
    return next((each for each in folders if each and "\0" not in each), None)


def _read_line(raw: bytes) -> Record:
    """The hook's rule for a valid line, by way of the reports' quicker decoder."""
    try:
        lines.decode(raw)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return {}
    line = parse(raw) if len(raw) <= MAX_LINE_BYTES else {}
    # A transcript is read again if this release may find a count in it, or causes, where its line has none.
    is_complete = line.get("accuracy") in COUNTED and ("causes" in line or "session_total" in line)
    return line if not line or is_complete else {**line, "transcript_bytes": 0}


def _open_sessions(places: Places) -> set[str]:
    # Hooks note their sessions beside the usual log, which need not be the one that is being filled.
    owned = (*all_owners(places), *all_owners(Places()))
    return {each.session.id for each in owned if each.session and each.live} | set(process.registered())
