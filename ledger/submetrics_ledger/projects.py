"""The names of projects. A line has a project's path, or after redaction only its name."""

import os
from collections.abc import Collection

from submetrics_collector.log.names import composed
from submetrics_collector.repository import is_home, project_of


def project_name(project: str) -> str:
    return project.replace("\\", "/").rstrip("/").rpartition("/")[2] or project


def shared_project(project: str) -> str:
    """The last name of a home folder is someone's login."""
    return "~" if is_home(project, os.path.expanduser("~")) else project_name(project)


def matching_projects(wanted: str, known: Collection[str]) -> list[str]:
    """A path means that project, and a bare name every project of that name."""
    if "/" not in wanted and wanted not in (".", "..", "~"):
        return [project for project in known if project_name(project) == wanted]
    path, home = os.path.abspath(os.path.expanduser(wanted)), os.path.expanduser("~")
    real = _real(path)
    by_real_path = {each: _real(each) for each in known if os.path.isabs(each)}
    project = real if real in by_real_path.values() else _real(project_of(os.path.realpath(path), home))
    same = [each for each in by_real_path if by_real_path[each] == project]
    return list({*same, *(name for each in (project, *same) for name in (project_name(each), shared_project(each)))})


def _real(path: str) -> str:
    return composed(path if "\0" in path else os.path.realpath(path))
