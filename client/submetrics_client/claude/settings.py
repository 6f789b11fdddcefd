"""Which plugins and hooks Claude Code has turned on."""

from __future__ import annotations

import os

from .. import files, values
from .session import claude_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json


def read_settings() -> Settings:
    """The user's settings, overridden by those of the project in the current folder."""
    paths = (f"{claude_folder()}/settings.json", ".claude/settings.json", ".claude/settings.local.json")
    installed = values.parse(files.read(f"{claude_folder()}/plugins/installed_plugins.json"))
    return Settings([values.parse(files.read(path)) for path in paths], values.mapping(installed.get("plugins")))


class Settings:
    def __init__(self, layers: list[Json], installed: Json) -> None:
        switches = {name: on for layer in layers for name, on in values.mapping(layer.get("enabledPlugins")).items()}
        self.plugins = [name for name, on in switches.items() if on]
        self.hooks = "".join(values.encode(layer.get("hooks")).decode() for layer in layers)  # as text, to search
        self.are_hooks_off = [layer["disableAllHooks"] for layer in layers if "disableAllHooks" in layer][-1:] == [True]
        self._installed = installed

    def installed(self, plugin: str, fact: str) -> str | None:
        """A fact such as `version` or `installPath`."""
        return next((values.text(each.get(fact)) for each in values.mappings(self._installed.get(plugin))), None)

    def hooks_mention(self, plugin: str, word: bytes) -> bool:
        root = self.installed(plugin, "installPath")
        folders = [os.path.join(root, name) for name in ("hooks", "scripts")] if root else []
        return any(word in files.read(f"{folder}/{name}") for folder in folders for name in files.names(folder))
