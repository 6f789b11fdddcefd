"""The repository that holds a folder, found without running git."""

from __future__ import annotations

import os
import re

from . import files

HOME_FOLDER = r"(/var|/usr|/export)?/home/[^/]+|(/mnt/\w|\w:)?/Users/[^/]+|(/var)?/root"


def is_home(folder: str, home: str) -> bool:
    """Whether it is that home, or looks like anyone's."""
    path = folder.replace("\\", "/").rstrip("/")
    return path in (home.rstrip("/"), os.path.realpath(home)) or bool(re.fullmatch(HOME_FOLDER, path))


def project_of(cwd: str, home: str) -> str:
    """A folder outside any repository is its own project."""
    return repository_of(cwd, home) or cwd


def repository_of(cwd: str, home: str) -> str | None:
    """Linked worktrees fold into their repository.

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
    return None


def _main_worktree(marker: str) -> str | None:
    worktrees = os.path.dirname(_target_of(marker))
    if os.path.basename(worktrees) != "worktrees":
        return None  # a submodule, which is a repository of its own
    common = os.path.dirname(worktrees)
    holder, name = os.path.split(common)
    # A bare repository is often kept in its project's folder, as `.bare`.
    return holder if name in (".git", ".bare") or _target_of(f"{holder}/.git") == common else common


def _target_of(marker: str) -> str:
    target = os.fsdecode(files.read(marker)).removeprefix("gitdir:").strip()
    return os.path.normpath(os.path.join(os.path.dirname(marker), target))
