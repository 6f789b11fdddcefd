"""The repository that holds a folder, found without running git."""

from __future__ import annotations

import os

from . import files


def project_of(cwd: str, home: str) -> str:
    """Linked worktrees fold into their repository. A folder outside any is its own project.

    A repository in HOME holds someone's dotfiles, and not the folders below it.
    """
    folder = cwd
    while os.path.isabs(folder) and "\0" not in folder:
        marker = os.path.join(folder, ".git")
        if folder != cwd and os.path.exists(marker) and os.path.realpath(folder) == os.path.realpath(home):
            break
        if os.path.isdir(marker):
            return folder
        if os.path.isfile(marker):
            return _main_worktree(marker) or folder
        if folder == os.path.dirname(folder):
            break
        folder = os.path.dirname(folder)
    return cwd


def _main_worktree(marker: str) -> str | None:
    target = os.fsdecode(files.read(marker)).removeprefix("gitdir:").strip()
    worktrees = os.path.dirname(os.path.normpath(os.path.join(os.path.dirname(marker), target)))
    if os.path.basename(worktrees) != "worktrees":
        return None  # a submodule, which is a repository of its own
    return os.path.dirname(worktrees).removesuffix("/.git")
