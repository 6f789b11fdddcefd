"""Where a session's files lie: the main transcript, and the folder of subagents beside it."""

from __future__ import annotations

import os

from .. import files, values
from .rows import first_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

SHORT_ID = 8  # old releases' ids are no longer than this, and unique only within a session


class Project:
    """A folder of sessions. It is listed on first use, and not again."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._transcripts: dict[str, list[str]] | None = None

    def main_transcripts(self, changed_since: float) -> list[str]:
        names = (name for name in sorted(files.names(self.folder)) if name.endswith(".jsonl"))
        paths = (f"{self.folder}/{name}" for name in names if not name.startswith("agent-"))
        return [path for path in paths if files.stat(path).changed >= changed_since]

    def transcripts_of(self, agent_id: str) -> list[str]:
        """In any of its sessions."""
        if self._transcripts is None:
            self._transcripts = {}
            for name in files.names(self.folder):
                found = {} if name.endswith(".jsonl") else _transcripts_in(f"{self.folder}/{name}/subagents", {})
                for each, path in found.items():
                    self._transcripts.setdefault(each, []).append(path)
        return self._transcripts.get(agent_id, [])


class SessionFiles:
    def __init__(self, session_id: str, path: str | None, cwd: str | None = None) -> None:
        """`path` is the main transcript's."""
        self.id = values.text(session_id) or "unknown"
        self.path = path
        self.cwd = cwd
        self.folder = path and os.path.join(path.removesuffix(".jsonl"), "subagents")
        self.project = Project(os.path.dirname(path or ""))
        self.loose: dict[str, str] = {}  # by subagent, the transcripts that 2.0 put beside the main one
        self.faults: dict[str, str] = {}  # by path, why a file could not be read
        self._opening_rows: dict[str | None, Json] = {}

    def note_fault(self, path: str | None, error: Exception) -> None:
        cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        self.faults[getattr(error, "filename", None) or path or self.id] = cause

    @property
    def is_pane(self) -> bool:
        """Whether it is a teammate in a tmux pane."""
        row = self.opening_row(self.path)
        return bool(values.text(row.get("teamName")) and values.text(row.get("agentName")))

    def transcripts(self) -> dict[str, str]:
        """The transcript's path for each subagent that has one or has a meta file."""
        if not self.folder or not self.path:
            return {}
        pane = {values.text(self.opening_row(self.path).get("sessionId")) or self.id: self.path} if self.is_pane else {}
        return {**self.loose, **pane, **_transcripts_in(self.folder, self.faults)}

    def transcript_of(self, agent_id: str, hint: str | None = None) -> str:
        """Where it is, or else where it will be. Empty if the session keeps no files."""
        if (hint and _has_files(hint)) or not self.path or "/" in agent_id:
            return hint or ""
        usual, flat = (f"{folder}/agent-{agent_id}.jsonl" for folder in (self.folder, self.project.folder))
        return next(filter(_has_files, (usual, flat)), None) or self.transcripts().get(agent_id, hint or usual)

    def agent_started_by(self, tool_use_id: str | None) -> str | None:
        return next(iter(self._agents_with("toolUseId", tool_use_id)), None)

    def agent_called(self, name: str | None) -> str | None:
        """By its id, or by the name that it was given."""
        return name if name in self.transcripts() else next(iter(self._agents_with("name", name)), None)

    def agent_described_as(self, description: str | None) -> str | None:
        """The latest with this description, among those whose meta file names no tool use."""
        metas = self._agents_with("description", description)
        matches = (each for each, meta in metas.items() if not meta.get("toolUseId"))
        return max(matches, key=lambda each: files.stat(self.transcript_of(each)).changed, default=None)

    def _agents_with(self, key: str, value: str | None) -> dict[str, Json]:
        """Their meta files."""
        texts = ((each, files.read(meta_path_of(path))) for each, path in self.transcripts().items() if value)
        metas = ((each, values.parse(text)) for each, text in texts if f'"{key}"'.encode() in text)
        return {each: meta for each, meta in metas if meta.get(key) == value}

    def opening_row(self, path: str | None) -> Json:
        if not self._opening_rows.get(path):
            try:
                self._opening_rows[path] = first_row(path)
            except OSError as error:
                self.note_fault(path, error)
        return self._opening_rows.get(path, {})


def _transcripts_in(folder: str, faults: dict[str, str]) -> dict[str, str]:
    """By agent. A folder that cannot be listed is noted in `faults`."""
    names = {folder: files.names(folder, faults)}
    for run in files.names(f"{folder}/workflows", faults) if "workflows" in names[folder] else ():
        names[f"{folder}/workflows/{run}"] = files.names(f"{folder}/workflows/{run}", faults)
    found: dict[str, str] = {}
    for parent, listed in names.items():
        for name in listed:
            if name.startswith("agent-") and name.endswith((".jsonl", ".meta.json")):
                stem = name.removesuffix(".jsonl").removesuffix(".meta.json")
                found.setdefault(values.text(stem[6:]) or stem, f"{parent}/{stem}.jsonl")
    return found


def agent_id_in(path: str) -> str:
    return values.text(os.path.basename(path).removeprefix("agent-").removesuffix(".jsonl")) or "agent-"


def meta_path_of(path: str) -> str:
    return path and path.removesuffix(".jsonl") + ".meta.json"


def _has_files(path: str) -> bool:
    return os.path.exists(path) or os.path.exists(meta_path_of(path))
