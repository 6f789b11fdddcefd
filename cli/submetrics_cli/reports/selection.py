"""The calls that a command was asked about."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from submetrics_collector.log.places import MAIN_SUFFIX, Places, main_log_of
from submetrics_collector.log.windows import Window, windows_in
from submetrics_ledger.call import Call
from submetrics_ledger.index.query import Query
from submetrics_ledger.opening import Opened
from submetrics_ledger.projects import project_names
from submetrics_ledger.scopes import Scope

from .cells import short_names
from .nothing import why_empty
from .resuming import resume_command

Names = dict[str | None, str | None]


@dataclass
class Selection:
    opened: Opened
    chosen: Query  # the calls that the filters pick

    @property
    def logged(self) -> Query:
        return self.opened.logged

    @property
    def scope(self) -> Scope:
        return self.chosen.scope

    def who(self, calls: Iterable[Call]) -> str | None:
        """Their person, or else their file where there are several."""
        return ", ".join(sorted({call.person or self._files.get(call.source) or "" for call in calls} - {""})) or None

    @cached_property
    def project_names(self) -> Names:
        """Among all that are logged, so that each means the same to `--project` whatever else is filtered."""
        return project_names(self.logged.names("project"))

    def title_of(self, session: str | None) -> str | None:
        return self.logged.table.titles.get(session)

    def resume_command(self, session: str | None) -> str | None:
        """From the folder where it began, whatever the filters."""
        first = next(self.logged.of_session(session).calls("first turn", 1), None)
        return resume_command(session, first.parts[0].cwd if first else None)

    @cached_property
    def _files(self) -> Names:
        """A main log goes by the name of its log."""
        names = short_names(self.opened.logs)
        return (
            names | {main_log_of(path): names[path] for path in self.opened.logs}
            if self.opened.has_several_logs
            else {}
        )

    @cached_property
    def windows(self) -> list[Window]:
        """Of a subscription's limits. Those of several logs would be of several people."""
        logs = [] if self.opened.has_several_logs else self.opened.logs
        return [each for log in logs[:1] for each in windows_in(Places(log.replace(MAIN_SUFFIX, ".jsonl")).samples)]

    @property
    def why_empty(self) -> str:
        return why_empty(self.logged, self.chosen)
