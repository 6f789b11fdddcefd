"""Finding the sessions in a folder of Claude Code's, or in a copy of one."""

from __future__ import annotations

import os

from .. import files, values
from .session import HELPERS, Session, agent_id_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def projects_in(folder: str, faults: dict[str, str]) -> Iterator[str]:
    """`folder` is a config folder, its `projects`, one project, or holds any of those at any depth."""
    names = sorted(files.names(folder, faults))
    if "projects" in names and os.path.basename(folder) != "projects":
        yield from projects_in(f"{folder}/projects", faults)
    elif os.path.basename(folder) == "projects":
        yield from (f"{folder}/{name}" for name in names)
    else:
        if any(name.endswith(".jsonl") or os.path.isdir(f"{folder}/{name}/subagents") for name in names):
            yield folder
        for path in (f"{folder}/{name}" for name in names if name != "subagents"):
            if os.path.isdir(path) and not os.path.islink(path):
                yield from projects_in(path, faults)


def sessions_in(project: str, faults: dict[str, str]) -> Iterator[tuple[Session, dict[str, str]]]:
    """Each session with its subagents' transcripts. 2.0 puts those beside the main ones."""
    flat: dict[str, dict[str, str]] = {}
    probe = Session("", None)
    probe.faults = faults
    for name in sorted(files.names(project, faults)):
        path = f"{project}/{name}"
        if not name.startswith("agent-"):
            if name.endswith(".jsonl") or os.path.isdir(path):
                flat.setdefault(name.removesuffix(".jsonl"), {})
        elif name.endswith(".jsonl") and not name.startswith(HELPERS, 6):
            session_id = values.text(probe.opening_row(path).get("sessionId")) or name.removesuffix(".jsonl")
            flat.setdefault(session_id.replace("/", "-"), {})[agent_id_in(path)] = path
    for name, transcripts in sorted(flat.items()):
        session = Session(name, f"{project}/{name}.jsonl")
        session.faults = faults
        yield session, {**transcripts, **session.transcripts()}
