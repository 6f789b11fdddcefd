"""Which log Claude Code's settings send the hook to."""

import os
from collections.abc import Iterable
from pathlib import Path

from submetrics_client.claude.repository import project_of
from submetrics_client.claude.session import claude_folder
from submetrics_client.claude.settings import read_settings
from submetrics_client.log.places import default_log


def current_folder() -> str | None:
    try:
        return os.getcwd()
    except FileNotFoundError:  # it has been deleted
        return None


def log_named_in(folder: str | None) -> str | None:
    """For a session in this folder. With None, for one whose project has no settings."""
    log = read_settings(folder).variable("SUBMETRICS_LOG")
    return os.path.join(folder or "", os.path.expanduser(log)) if log and "\0" not in log else None


def is_usual(log: str) -> bool:
    return is_same(log, log_named_in(None) or default_log(claude_folder()))


def is_same(path: str, other: str | None) -> bool:
    return other is not None and os.path.realpath(path) == os.path.realpath(other)


def keepers_of(log: str, session_folders: Iterable[str]) -> list[str]:
    """The projects whose own settings name this log."""
    if is_usual(log):
        return []
    near = {*filter(None, (current_folder(), *session_folders))}
    folders = {*near, *map(project_of, near), *map(str, Path(log).parents)}
    return sorted(each for each in folders if is_same(log, log_named_in(each)) and not is_same(each, str(Path.home())))


def is_within(folder: str | None, projects: list[str]) -> bool:
    """A linked worktree is within its repository."""
    own = [Path(os.path.realpath(each)) for each in (folder, project_of(folder))] if folder else []
    return any(each.is_relative_to(os.path.realpath(project)) for each in own for project in projects)
