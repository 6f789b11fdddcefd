"""The names of projects. A line has a project's path, or after redaction only its name."""

import os
import re
from collections.abc import Collection

from submetrics_collector.repository import project_of

HOME_FOLDER = re.compile(r"(/var|/usr|/export)?/home/[^/]+|(/mnt/\w|\w:)?/Users/[^/]+|(/var)?/root")


def project_name(project: str) -> str:
    return project.replace("\\", "/").rstrip("/").rpartition("/")[2] or project


def shared_project(project: str) -> str:
    """The last name of a home folder is someone's login."""
    path, home = project.replace("\\", "/").rstrip("/"), os.path.expanduser("~")
    is_home = HOME_FOLDER.fullmatch(path) or path in (home.rstrip("/"), os.path.realpath(home))
    return "~" if is_home else project_name(project)


def matching_projects(wanted: str, known: Collection[str]) -> list[str]:
    """A path means that project, and a bare name every project of that name."""
    if "/" not in wanted and wanted not in (".", "..", "~"):
        return [project for project in known if project_name(project) == wanted]
    path = os.path.abspath(os.path.expanduser(wanted))
    project = path if path in known else project_of(path, os.path.expanduser("~"))
    return [project, project_name(project), shared_project(project)]
