"""Finding the sessions in a folder of Claude Code's, or in a copy of one."""

from __future__ import annotations

import os

from .. import files, values
from .layout import SessionFiles, agent_id_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

NOT_SEARCHED = ("subagents", "tool-results", "node_modules", ".git")
NOT_BESIDE_PROJECTS = (*NOT_SEARCHED, "plugins", "skills", "file-history")  # they may hold sample transcripts


def projects_in(folder: str, faults: dict[str, str]) -> Iterator[str]:
    """`folder` is a config folder, its `projects`, one project, or holds any of those at any depth."""
    projects = folder if os.path.basename(folder) == "projects" else f"{folder}/projects"
    found = [f"{projects}/{name}" for name in sorted(files.names(projects, faults))]
    # Claude Code names these for a path.
    if any(os.path.basename(each).startswith("-") or _holds_sessions(each, faults) for each in found):
        for project in found:
            yield from _at_any_depth(project, faults)
        for other in _further_projects(folder) if projects != folder else ():
            yield from projects_in(other, faults)
    else:
        yield from _at_any_depth(folder, faults)


def _further_projects(folder: str) -> Iterator[str]:
    """The `projects` of each config folder that lies within this one."""
    for parent, names, _ in os.walk(folder):
        if parent != folder and "projects" in names:
            yield f"{parent}/projects"
        names[:] = sorted(set(names) - {"projects", *NOT_BESIDE_PROJECTS})


def _at_any_depth(folder: str, faults: dict[str, str]) -> Iterator[str]:
    """A project that was moved can lie inside its new folder."""
    if _holds_sessions(folder, faults):
        yield folder
    for name in sorted(files.names(folder)):
        is_searched = name not in NOT_SEARCHED and not name.endswith(".jsonl")
        if is_searched and os.path.isdir(path := f"{folder}/{name}") and not os.path.islink(path):
            yield from projects_in(path, faults)


def _holds_sessions(folder: str, faults: dict[str, str]) -> bool:
    names = files.names(folder, faults)
    return any(name.endswith(".jsonl") or "subagents" in files.names(f"{folder}/{name}", faults) for name in names)


def sessions_in(project: str, faults: dict[str, str]) -> Iterator[SessionFiles]:
    """2.0 puts the subagents' transcripts beside the main ones, and only their rows say whose they are."""
    flat: dict[str, dict[str, str]] = {}
    probe = SessionFiles("", None)
    probe.faults = faults
    for name in sorted(files.names(project, faults)):
        path = f"{project}/{name}"
        if not name.startswith("agent-"):
            if name.endswith(".jsonl") or os.path.isdir(path):
                flat.setdefault(name.removesuffix(".jsonl"), {})
        elif name.endswith(".jsonl"):
            session_id = values.text(probe.opening_row(path).get("sessionId")) or name.removesuffix(".jsonl")
            flat.setdefault(session_id.replace("/", "-"), {})[agent_id_in(path)] = path
    for name, transcripts in sorted(flat.items()):
        session = SessionFiles(name, f"{project}/{name}.jsonl")
        session.faults, session.loose = faults, transcripts
        yield session


def is_stream(session: SessionFiles) -> bool:
    """Whether it is saved output, such as Cowork's audit.jsonl. That only repeats a session."""
    opening = session.opening_row(session.path)
    return "session_id" in opening and "parentUuid" not in opening
