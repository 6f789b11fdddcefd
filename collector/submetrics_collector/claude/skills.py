"""Finding the folder of a skill, and the file of a type of subagent."""

from __future__ import annotations

import os

from .. import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context

MAX_AGENTS = 200


class Definitions:
    """Those that a session in these folders has."""

    def __init__(self, context: Context, folders: list[str]) -> None:
        self._context = context
        self._folders = list(dict.fromkeys(folders))

    def folder_of(self, skill: str, loaded: list[list[str]]) -> str | None:
        """`loaded` holds groups of folders that Claude Code said it loaded, the likeliest group first."""
        name = skill.rpartition(":")[2]
        for group in loaded:
            matches = {folder for folder in group if _is_called(folder, name)}
            if matches:
                return matches.pop() if len(matches) == 1 else None
        path = self._find(skill, "skills/{}/SKILL.md")
        return path and os.path.dirname(path)

    def is_forked(self, skill: str) -> bool:
        """Whether the skill, or the command of that name, runs as a subagent."""
        path = self._find(skill, "skills/{}/SKILL.md") or self._find(skill, "commands/{}.md")
        return path is not None and header_value(path, "context") == "fork"

    def agent_file(self, name: str) -> str | None:
        """The file that defines a type of subagent. Its header names it, and its own name is usually the same."""
        plugin, _, name = name.rpartition(":")
        roots = self._roots(plugin)
        for root in roots if plugin else [*roots[1:], roots[0]]:  # unlike a skill, a project's comes first
            paths = (f"{parent}/{each}" for parent, _, names in os.walk(f"{root}/agents") for each in names)
            likely_first = sorted(paths, key=lambda path: (os.path.basename(path) != f"{name}.md", path))
            if found := next((path for path in likely_first[:MAX_AGENTS] if header_value(path, "name") == name), None):
                return found
        return None

    def _find(self, skill: str, pattern: str) -> str | None:
        plugin, _, name = skill.rpartition(":")
        if "/" in name or name.startswith(".") or "\0" in name:
            return None
        return next(filter(os.path.isfile, (f"{root}/{pattern.format(name)}" for root in self._roots(plugin))), None)

    def _roots(self, plugin: str) -> list[str]:
        if not plugin:
            return [self._context.config_folder, *(f"{each}/.claude" for each in self._folders)]
        from .settings import Settings

        every = (Settings(self._context, folder) for folder in self._folders or [""])
        enabled = ((each, name) for each in every for name in each.plugins if name.startswith(f"{plugin}@"))
        return list(filter(None, (settings.installed(name, "installPath") for settings, name in enabled)))


def _is_called(folder: str, name: str) -> bool:
    return os.path.basename(folder) == name or header_value(f"{folder}/SKILL.md", "name") == name


def header_value(path: str, key: str) -> str | None:
    header = files.read(path).partition(b"\n---")[0].decode("utf-8", "replace").splitlines()
    entries = (line.partition(" #")[0].partition(":") for line in header)
    return next((said.strip(" \"'") for name, _, said in entries if name == key), None)
