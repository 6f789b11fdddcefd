"""Finding a skill's folder, and telling one version of it from another."""

from __future__ import annotations

import os
import zlib

from .. import files
from .session import claude_folder

MAX_ENTRIES = 1000  # the hook must stay quick, so a larger skill gets no version
MAX_BYTES = 5_000_000


def folder_of(skill: str, loaded: list[list[str]], projects: list[str]) -> str | None:
    """`loaded` holds groups of folders that Claude Code said it loaded, the likeliest group first."""
    name = skill.rpartition(":")[2]
    for group in loaded:
        matches = {folder for folder in group if _is_called(folder, name)}
        if matches:
            return matches.pop() if len(matches) == 1 else None
    path = _find(skill, "skills/{}/SKILL.md", projects)
    return path and os.path.dirname(path)


def is_forked(skill: str, projects: list[str]) -> bool:
    """Whether the skill, or the command of that name, runs as a subagent."""
    path = _find(skill, "skills/{}/SKILL.md", projects) or _find(skill, "commands/{}.md", projects)
    return path is not None and _header_says(path, "context", "fork")


def version_of(folder: str, run_began: float, *, is_late: bool = False) -> str | None:
    """A hash of the Markdown files. None if they have changed since the run began: it used others."""
    paths, parents, entries = [], [], 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name for name in folders if not name.startswith(".") and name not in ("node_modules", "__pycache__")
        ]
        entries += len(folders) + len(names)
        if entries > MAX_ENTRIES:
            return None
        found = [f"{parent}/{name}" for name in names if name.lower().endswith(".md")]
        if found:  # a folder's own time shows a file that was removed or renamed
            parents.append(parent)
        paths += found
    # By the time of a backfill, `cp -a` or tar may have put other files there, with old times of writing.
    stats = {path: files.stat(path, with_ctime=is_late) for path in (*parents, *paths)}
    if not paths or sum(stats[path].size for path in paths) > MAX_BYTES:
        return None
    if any(stat.changed > run_began for stat in stats.values()):
        return None
    digest = 0
    for path in sorted(paths):
        content = files.read(path).replace(b"\r\n", b"\n")  # one version on every machine of a team
        digest = zlib.crc32(b"%s\0%s\0" % (os.fsencode(path[len(folder) :]), content), digest)
    return f"{digest:08x}"


def _find(skill: str, pattern: str, projects: list[str]) -> str | None:
    plugin, _, name = skill.rpartition(":")
    if "/" in name or name.startswith(".") or "\0" in name:
        return None
    roots = _plugin_roots(plugin) if plugin else [claude_folder(), *(f"{each}/.claude" for each in projects)]
    return next(filter(os.path.isfile, (f"{root}/{pattern.format(name)}" for root in roots)), None)


def _is_called(folder: str, name: str) -> bool:
    return os.path.basename(folder) == name or _header_says(f"{folder}/SKILL.md", "name", name)


def _header_says(path: str, key: str, value: str) -> bool:
    header = files.read(path).partition(b"\n---")[0].decode("utf-8", "replace").splitlines()
    entries = (line.partition(" #")[0].partition(":") for line in header)
    return any(name == key and said.strip(" \"'") == value for name, _, said in entries)


def _plugin_roots(plugin: str) -> list[str]:
    from .settings import read_settings

    settings = read_settings()
    roots = (settings.installed(name, "installPath") for name in settings.plugins if name.startswith(f"{plugin}@"))
    return list(filter(None, roots))
