"""What the transcripts on disk hold and a log lacks."""

import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from submetrics_client import files
from submetrics_client.checkpoint import Checkpoint
from submetrics_client.claude import process
from submetrics_client.claude.session import Session, sessions_on_disk
from submetrics_client.owners import all_owners
from submetrics_client.parts import next_part
from submetrics_client.places import Places
from submetrics_client.sweep import ended_record, unlogged

Record = dict[str, Any]
COUNTED = ("exact", "lower_bound")
QUIET_S = 3600  # a subagent with no ending counts as cut off after this long, unless its session is open


class Backlog:
    def __init__(self, places: Places, since: float = 0) -> None:
        self.places = places
        sessions = sessions_on_disk()
        self.checkpoint = Checkpoint(session.id for session in sessions)
        self.checkpoint.catch_up_with(places.log)
        self.open_sessions = _open_sessions(places)
        self.unreadable: list[str] = []
        self.unrecognised: list[str] = []  # transcripts in which we find no usage
        self.running = 0
        self.total_bytes = 0
        self._waiting: list[tuple[Session, dict[str, str]]] = []
        for session in sessions:
            if session.id not in self.checkpoint.shell_sessions:
                self._look_at(session, since)

    def _look_at(self, session: Session, since: float) -> None:
        if not os.access(session.folder or "", os.R_OK | os.X_OK):
            self.unreadable.append(f"{session.folder}: Permission denied")
        grown = unlogged(session.transcripts(), self._counted_sizes(session))
        wanted = {
            agent: path for agent, path in grown.items() if os.path.lexists(path) and files.stat(path)[1] >= since
        }
        self.total_bytes += sum(files.stat(path)[0] for path in wanted.values())
        self._waiting.append((session, wanted))

    def _counted_sizes(self, session: Session) -> dict[str, int]:
        """Leaves out the calls logged without a count: this release may understand their transcripts."""
        sizes = self.checkpoint.sizes(session.id)
        if not sizes:
            return {}
        with open(self.places.log, "rb") as log:
            last_parts = {agent: self.checkpoint.lines(log, session.id, agent)[-1] for agent in sizes}
        return {agent: size for agent, size in sizes.items() if last_parts[agent].get("accuracy") in COUNTED}

    def records(self, advance: Callable[[int], object] = id) -> Iterator[Record]:
        """A record for each subagent that has ended. `advance` is told of the bytes read."""
        while self._waiting:
            session, transcripts = self._waiting.pop()  # so that what a session has read is freed
            over_before = 0 if session.id in self.open_sessions else time.time() - QUIET_S
            for agent_id, path in transcripts.items():
                try:
                    size = os.path.getsize(path)
                    agent = session.agent(agent_id, path)
                    record = ended_record(session, agent, over_before)
                except OSError as error:
                    self.unreadable.append(f"{path}: {error.strerror}")
                    continue
                advance(size)
                transcript = agent.transcript
                is_foreign = transcript.started is None and not transcript.requests
                if transcript.is_unrecognised:
                    self.unrecognised.append(path)
                if record and not is_foreign:
                    yield record
                self.running += not record and not is_foreign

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
