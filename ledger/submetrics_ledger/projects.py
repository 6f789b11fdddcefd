"""The names of projects. A line has a project's path, or after redaction only its name."""

import os
from collections import Counter
from collections.abc import Collection, Iterable

from submetrics_collector.log.names import composed
from submetrics_collector.repository import is_home, project_of

REDACTED = " (redacted)"  # after a name that would otherwise also mean other projects


def project_name(project: str) -> str:
    return project.replace("\\", "/").rstrip("/").rpartition("/")[2] or project


def shared_project(project: str) -> str:
    """The last name of a home folder is someone's login."""
    return "~" if is_home(project, os.path.expanduser("~")) else project_name(project)


def matching_projects(wanted: str, known: Collection[str]) -> list[str]:
    """A path means that project and its exports. A name, or the end of a path, means all that end in it."""
    if "/" not in wanted and wanted not in (".", "..", "~"):
        named = [project for project in known if project_name(project) == wanted]
        return named or [project for project in known if project + REDACTED == wanted]
    if ending_so := [project for project in known if _slashed(project).endswith(f"/{wanted}")]:
        return ending_so
    path, home = os.path.abspath(os.path.expanduser(wanted)), os.path.expanduser("~")
    real = _real(path)
    by_real_path = {each: _real(each) for each in known if os.path.isabs(each)}
    project = real if real in by_real_path.values() else _real(project_of(os.path.realpath(path), home))
    same = [each for each in by_real_path if by_real_path[each] == project]
    same += [wanted] * (wanted in known)  # a path from another system
    return list({*same, *(name for each in (project, *same) for name in (project_name(each), shared_project(each)))})


def project_names(projects: Iterable[str | None]) -> dict[str | None, str | None]:
    """A short name for each, by which `matching_projects` finds it and none of the others."""
    known = set(filter(None, projects))
    exported = {each for each in known if each == project_name(each)}
    paths = {each: _slashed(each).split("/") for each in known - exported}
    uses = Counter("/".join(steps[start:]) for steps in paths.values() for start in range(len(steps)))
    shared = {name for path in paths for name in (project_name(path), shared_project(path))}
    names: dict[str | None, str | None] = {None: None, "": None}
    names |= {each: each + REDACTED * (each in shared) for each in exported}
    for path, steps in paths.items():
        endings = ["/".join(steps[-count:]) for count in (1, 2)]
        if {project_name(path), shared_project(path)} & exported:  # the whole path would mean that export too
            endings.append("/".join(steps).lstrip("/"))
        names[path] = next((each for each in endings if each and uses[each] == 1 and each not in exported), path)
    return names


def _slashed(project: str) -> str:
    return project.replace("\\", "/").rstrip("/")


def _real(path: str) -> str:
    return composed(path if "\0" in path else os.path.realpath(path))
