"""Telling one version of a skill from another."""

from __future__ import annotations

import os
import zlib

from .. import files

MAX_ENTRIES = 1000  # the hook must stay quick, so a larger skill gets no version
MAX_BYTES = 5_000_000
SCRIPTS = (".py", ".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".go", ".jq", ".sql")
SKIPPED_FOLDERS = ("node_modules", "__pycache__")


def versions_of(
    folder: str, agent_file: str | None, run_began: float, *, is_late: bool
) -> tuple[str | None, str | None]:
    """A line's `skill_version` and `skill_setup`. Files that have changed since the run began are not those it used."""
    paths = _files_in(folder)
    texts = [path for path in paths if is_text(path)]
    # Other files may be what the skill writes, and would make each run a new version.
    scripts = [path for path in paths if path.endswith(SCRIPTS) or (not is_text(path) and os.access(path, os.X_OK))]
    version = _hash(texts, folder, run_began, is_late) if texts else None
    setup = version and _hash(texts + scripts, folder, run_began, is_late)
    agent = agent_file and _hash([agent_file], agent_file, run_began, is_late)
    return version, f"{setup or ''}+{agent}" if agent else setup


def is_text(path: str) -> bool:
    return path.lower().endswith(".md")


def is_skipped(name: str) -> bool:
    """For a folder in the skill's."""
    return name.startswith(".") or name in SKIPPED_FOLDERS


def digest(contents: dict[str, bytes]) -> str:
    """`contents` are by their path below the skill's folder, which starts with a slash."""
    crc = 0
    for path, content in sorted(contents.items()):
        # One version on every machine of a team.
        crc = zlib.crc32(b"%s\0%s\0" % (os.fsencode(path), content.replace(b"\r\n", b"\n")), crc)
    return f"{crc:08x}"


def _files_in(folder: str) -> list[str]:
    paths, entries = [], 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_skipped(name)]
        entries += len(folders) + len(names)
        if entries > MAX_ENTRIES:
            return []
        paths += [f"{parent}/{name}" for name in names]
    return paths


def _hash(paths: list[str], root: str, run_began: float, is_late: bool) -> str | None:
    # A folder's own time shows a file that was removed or renamed.
    parents = {os.path.dirname(path) for path in paths if path != root}
    # By the time of a backfill, `cp -a` or tar may have put other files there, with old times of writing.
    stats = {path: files.stat(path, with_ctime=is_late) for path in (*parents, *paths)}
    if sum(stats[path].size for path in paths) > MAX_BYTES or any(stat.changed > run_began for stat in stats.values()):
        return None
    return digest({path[len(root) :]: files.read(path) for path in paths})
