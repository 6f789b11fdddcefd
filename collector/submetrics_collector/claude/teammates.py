"""A teammate in a tmux pane is a session of its own to Claude Code, and to us a call of its lead's session."""

from __future__ import annotations

import os

from .. import files
from .layout import SessionFiles
from .rows import Rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json


def lead_of(pane: SessionFiles, opening: Json) -> str | None:
    """The path of the lead's transcript, unless that is gone."""
    team, own_folder = str(opening["teamName"]), pane.project.folder
    if team.startswith("session-"):  # followed by the start of the lead's id
        projects = os.path.dirname(own_folder)
        folders = (own_folder, *(f"{projects}/{name}" for name in sorted(files.names(projects))))
        leads = (path for folder in folders for path in _transcripts(folder, team.removeprefix("session-")))
    else:
        spawn = f'"{opening["agentName"]}@{team}"'.encode("utf-8", "replace")
        others = (path for path in _transcripts(own_folder, "") if os.path.isfile(path))
        leads = (path for path in others if any(spawn in raw and b"teammate_spawned" in raw for raw in Rows(path)))
    return next((path for path in leads if path != pane.path), None)


def panes_of(lead: SessionFiles, teams: dict[str, float]) -> list[SessionFiles]:
    """The sessions of its teammates. `teams` says of each when its first teammate was started."""
    paths = lead.project.main_transcripts(min(teams.values()))
    own = (path for path in paths if path != lead.path and str(lead.opening_row(path).get("teamName")) in teams)
    return [SessionFiles(os.path.basename(path).removesuffix(".jsonl"), path) for path in own]


def _transcripts(folder: str, start: str) -> list[str]:
    """The original before a copy with a longer name."""
    names = (name for name in files.names(folder) if name.startswith(start) and name.endswith(".jsonl"))
    return [f"{folder}/{name}" for name in sorted(names, key=lambda name: (len(name), name))]
