"""Running git on a folder, and on no repository that the environment names."""

import os
import subprocess
from pathlib import Path

from submetrics_ledger.errors import UserError

# A git hook sets these. They would lead from a copy back to the user's repository.
LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


class GitError(UserError):
    pass


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in LOCATIONS}


def git(folder: Path, *arguments: str | Path, given: bytes = b"", check: bool = True, **variables: str) -> bytes:
    done = subprocess.run(
        ["git", "--literal-pathspecs", *arguments],
        cwd=folder,
        input=given,
        env=environment() | variables,
        capture_output=True,
        check=False,
        start_new_session=True,  # Ctrl-C is ours to handle
    )
    if done.returncode and check:
        raise GitError(f"git {arguments[0]} failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return done.stdout if not done.returncode else b""


def word(folder: Path, *arguments: str | Path) -> str:
    """Its one line of output, which is empty if it fails."""
    return os.fsdecode(git(folder, *arguments, check=False)).removesuffix("\n")


def names(folder: Path, *arguments: str | Path) -> list[str]:
    """The arguments must include `-z`."""
    return os.fsdecode(git(folder, *arguments)).split("\0")[:-1]
