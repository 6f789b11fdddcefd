"""Which log Claude Code's settings send the hook to."""

import os
from collections.abc import Iterable
from pathlib import Path

from submetrics_client.environment import config_folder, default_log, log_path
from submetrics_collector.claude.settings import Settings
from submetrics_collector.log.places import Places
from submetrics_collector.repository import project_of

from .installation import own_context


def current_folder() -> str | None:
    try:
        return os.getcwd()
    except FileNotFoundError:  # it has been deleted
        return None


def log_named_in(folder: str | None) -> str | None:
    """For a session in this folder. With None, for one whose project has no settings."""
    log = Settings(own_context(), folder).variable("SUBMETRICS_LOG")
    return os.path.join(folder or "", os.path.expanduser(log)) if log and "\0" not in log else None


def is_usual(log: str) -> bool:
    """A relative path in the user's settings gives each project a log of its own."""
    usual = log_named_in(None) or default_log(config_folder())
    return os.path.isabs(usual) and is_same(log, usual)


def own_log() -> str | None:
    """The log of this shell, if only this user's hook writes it. A project's may hold colleagues' lines."""
    log = log_path()
    return log if is_usual(log) or (os.path.isdir(Places(log).state) and not keepers_of(log, ())) else None


def is_same(path: str, other: str | None) -> bool:
    return other is not None and os.path.realpath(path) == os.path.realpath(other)


def keepers_of(log: str, session_folders: Iterable[str]) -> list[str]:
    """The projects whose own settings name this log, or name another while this one lies in their folder."""
    if is_usual(log):
        return []
    near = {*filter(None, (current_folder(), *session_folders))}
    folders = {*near, *map(_repository_of, near), *map(str, Path(log).parents)}
    logs = {each: log_named_in(each) for each in folders if not is_same(each, str(Path.home()))}
    own = {folder: named for folder, named in logs.items() if named and not is_usual(named)}
    return sorted(folder for folder, named in own.items() if is_same(log, named) or Path(log).is_relative_to(folder))


def _repository_of(folder: str) -> str:
    return project_of(folder, str(Path.home()))


def is_within(folder: str | None, projects: list[str]) -> bool:
    """A linked worktree is within its repository. A repository that lies inside another is not."""
    if not folder:
        return False
    repository = _repository_of(folder)
    has_repository = os.path.exists(f"{repository}/.git")
    return any(
        is_same(repository, project)
        or (
            Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(project))
            and (not has_repository or is_same(repository, _repository_of(project)))
        )
        for project in projects
    )
