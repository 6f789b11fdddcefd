"""The transcripts behind some calls."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from submetrics_collector import files
from submetrics_collector.claude.layout import SessionFiles
from submetrics_ledger.call import Call, Span
from submetrics_ledger.cost import Cost

from ..transcript_folders import project_folders


class Transcript(NamedTuple):
    path: str
    is_main: bool
    spans: list[Span]  # in which those calls worked
    spent: Cost


class Transcripts:
    def __init__(self) -> None:
        self._projects: dict[str, list[str]] = {}  # by session. A folder may be a copy of another
        for project in project_folders():
            for name in {each.removesuffix(".jsonl") for each in files.names(project)}:
                self._projects.setdefault(name, []).append(project)

    def has(self, session: str | None) -> bool:
        return session in self._projects

    def of(self, calls: Sequence[Call]) -> Iterator[Transcript]:
        """Those that still exist, for the calls of one session. The main one comes first."""
        name = calls[0].session or ""
        sessions = [SessionFiles(name, f"{project}/{name}.jsonl") for project in self._projects.get(name, ())]
        turns = [call for call in calls if call.kind == "main"]
        if turns and (path := _first(each.path for each in sessions)):
            spans = [span for call in turns for span in call.spans]
            yield Transcript(path, True, spans, Cost.sum(call.spent for call in turns))
        for call in (each for each in calls if each.kind == "subagent" and each.agent_id):
            if path := _first(each.transcript_of(call.agent_id or "") for each in sessions):
                yield Transcript(path, False, [Span(call.started, call.ended)], call.spent)


def _first(paths: Iterable[str | None]) -> str | None:
    return next((path for path in paths if path and os.path.isfile(path)), None)
