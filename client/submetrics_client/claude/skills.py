"""Finding the folder of a skill, and the file of a type of subagent."""

from __future__ import annotations

import os

from .. import files
from .session import claude_folder

MAX_AGENTS = 200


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
    return path is not None and header_value(path, "context") == "fork"


def agent_file(name: str, projects: list[str]) -> str | None:
    """The file that defines a type of subagent. Its header names it, and its own name is usually the same."""
    plugin, _, name = name.rpartition(":")
    roots = _plugin_roots(plugin, projects) if plugin else [*(f"{each}/.claude" for each in projects), claude_folder()]
    for root in dict.fromkeys(roots):
        paths = (f"{parent}/{each}" for parent, _, names in os.walk(f"{root}/agents") for each in names)
        likely_first = sorted(paths, key=lambda path: (os.path.basename(path) != f"{name}.md", path))
        if found := next((path for path in likely_first[:MAX_AGENTS] if header_value(path, "name") == name), None):
            return found
    return None


def _find(skill: str, pattern: str, projects: list[str]) -> str | None:
    plugin, _, name = skill.rpartition(":")
    if "/" in name or name.startswith(".") or "\0" in name:
        return None
    roots = _plugin_roots(plugin, projects) if plugin else [claude_folder(), *(f"{each}/.claude" for each in projects)]
    return next(filter(os.path.isfile, (f"{root}/{pattern.format(name)}" for root in roots)), None)


def _is_called(folder: str, name: str) -> bool:
    return os.path.basename(folder) == name or header_value(f"{folder}/SKILL.md", "name") == name


def header_value(path: str, key: str) -> str | None:
    header = files.read(path).partition(b"\n---")[0].decode("utf-8", "replace").splitlines()
    entries = (line.partition(" #")[0].partition(":") for line in header)
    return next((said.strip(" \"'") for name, _, said in entries if name == key), None)


def _plugin_roots(plugin: str, projects: list[str]) -> list[str]:
    from .settings import read_settings

    roots = (
        settings.installed(name, "installPath")
        for settings in map(read_settings, dict.fromkeys(projects) or [None])
        for name in settings.plugins
        if name.startswith(f"{plugin}@")
    )
    return list(filter(None, roots))
