"""Where transcripts lie: in Claude Code's own folder, and in those that `backfill --from` has read."""

import os
from collections.abc import Iterable
from contextlib import suppress

import platformdirs

from submetrics_client.environment import config_folder
from submetrics_collector import files
from submetrics_collector.claude.discovery import projects_in


def project_folders() -> list[str]:
    return list(dict.fromkeys((*projects_in(f"{config_folder()}/projects", {}), *_remembered())))


def remember(folders: Iterable[str]) -> None:
    if new := set(folders):
        with suppress(OSError):  # only a report's detail needs them
            files.replace(_path(), b"\0".join(map(os.fsencode, sorted(new.union(_remembered())))))


def _remembered() -> list[str]:
    return list(filter(os.path.isdir, map(os.fsdecode, files.read(_path()).split(b"\0"))))


def _path() -> str:
    return str(platformdirs.user_cache_path("submetrics") / "transcript-folders")
