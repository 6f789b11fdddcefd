"""The project of a session's work, also where no repository on disk tells."""

from __future__ import annotations

import os
import re

from .. import values
from ..repository import is_home, repository_of
from .layout import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .layout import SessionFiles

WORKTREES = ("/.claude/worktrees/", "/.worktrees/", ".worktrees/", "/.trees/")  # the usual places, after the repository


def project_of_work(cwd: str, session: SessionFiles, home: str) -> str:
    if repository := repository_of(cwd, home):
        return repository
    opening, above = session.opening_row(session.path), _folders_above(cwd)
    # The shell moves into subfolders. A session's files lie in a folder that is named for where it began.
    name = encoded(os.path.basename(session.project.folder))
    began = next((each for each in above if encoded(each) == name), values.text(opening.get("cwd")))
    folder = began if began and began in above else cwd
    for marker in WORKTREES:
        before, found, _ = folder.replace("\\", "/").partition(marker)
        if found and before and not before.endswith("/") and not is_home(before, home):
            folder = folder[: len(before)]
    if os.path.exists(folder) or not _is_in_git(opening):
        return folder
    # The checkout is gone, but another session may have begun at its root.
    roots = (each for each in _folders_above(folder)[:-1] if not is_home(each, home) and _was_in_git(each, session))
    return next(roots, folder)


def _folders_above(folder: str) -> list[str]:
    """The outermost first, and the folder itself last."""
    return [*(folder[:at] for at, each in enumerate(folder) if at and each in "/\\"), folder]


def encoded(path: str) -> str:
    """As Claude Code spells a path in the name of a folder."""
    return re.sub("[^a-zA-Z0-9]", "-", path)


def _is_in_git(row: values.Json) -> bool:
    return values.text(row.get("gitBranch")) not in (None, "HEAD")


def _was_in_git(folder: str, session: SessionFiles) -> bool:
    others = Project(f"{os.path.dirname(session.project.folder)}/{encoded(folder)}").main_transcripts(0)
    return any(_is_in_git(session.opening_row(path)) for path in others[:1])
