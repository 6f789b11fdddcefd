"""The collector's backlog, for this machine's folders and on all its cores."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from submetrics_client.environment import log_path
from submetrics_collector import values
from submetrics_collector.backfill.backlog import Backlog
from submetrics_collector.backfill.jobs import Result
from submetrics_collector.claude import discovery, process
from submetrics_collector.claude.layout import SessionFiles
from submetrics_collector.log.places import Places
from submetrics_collector.sessions.owners import all_owners
from submetrics_ledger import quick_json

from .history import recall_version
from .installation import own_context
from .log_settings import is_within, keepers_of
from .pool import results_of


class PastWork:
    def __init__(self, places: Places, folders: Mapping[str, bool] | None = None, since: float = 0) -> None:
        """`folders` says of each whether it is an archive."""
        self.context = own_context().but(parse=quick_json.parse, recall_version=recall_version)
        # Hooks note their sessions beside the usual log, which need not be the one that is being filled.
        owned = (each for log in (places, Places(log_path())) for each in all_owners(log, self.context))
        open_sessions = {each.session.id for each in owned if each.session and each.live}
        self.backlog = Backlog(places, open_sessions | set(process.registered(self.context)), quick_json.read_line)
        found = [
            (session, is_archive)
            for folder, is_archive in (folders or {f"{self.context.config_folder}/projects": False}).items()
            for project in discovery.projects_in(folder, self.backlog.faults)
            for session in discovery.sessions_in(project, self.backlog.faults)
        ]
        self.streams = [session.path for session, _ in found if discovery.is_stream(session)]
        self.sessions = [each for each in found if not discovery.is_stream(each[0])]
        self.keepers = keepers_of(places.log, filter(None, (_folder_of(session) for session, _ in self.sessions)))
        self.of_other_projects = 0
        for session, is_archive in self.sessions:
            if self.keepers and not is_within(_folder_of(session), self.keepers):
                self.of_other_projects += 1
            else:
                self.backlog.add(session, since, is_archived=is_archive)

    def records(self, advance: Callable[[int], object] = id, processes: int | None = None) -> Iterator[dict[str, Any]]:
        """`advance` is told of the bytes read."""

        def results() -> Iterator[Result]:
            for job, result in zip(
                self.backlog.jobs, results_of(self.backlog.jobs, self.context, processes), strict=True
            ):
                advance(job.size)
                yield result

        return self.backlog.records(results())


def _folder_of(session: SessionFiles) -> str | None:
    """Where it began."""
    paths = session.path, *session.transcripts().values()
    folders = (values.text(session.opening_row(path).get("cwd")) for path in paths)
    return next((each for each in folders if each and "\0" not in each), None)
