"""Claude Code's settings, layered as it layers them, and what it has installed."""

from __future__ import annotations

from .. import files, values
from ..repository import project_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..values import Json

MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def user_settings_path(config_folder: str) -> str:
    return f"{config_folder}/settings.json"


def _own_paths(context: Context, folder: str | None) -> list[str]:
    paths = [user_settings_path(context.config_folder)]
    if folder:
        # Local settings lie at the root of the repository, but shared ones only count in the folder itself.
        local = (f"{each}/.claude/settings.local.json" for each in (folder, project_of(folder, context.home)))
        paths += [f"{folder}/.claude/settings.json", *local]
    return paths


def _managed_paths(config_folder: str) -> list[str]:
    paths = []
    for folder in MANAGED_FOLDERS:
        drop_ins = sorted(name for name in files.names(f"{folder}/managed-settings.d") if name.endswith(".json"))
        paths += [f"{folder}/managed-settings.json", *(f"{folder}/managed-settings.d/{name}" for name in drop_ins)]
    return [*paths, f"{config_folder}/remote-settings.json"]  # Claude Code's copy of those from a server


def _read(path: str) -> Json:
    return values.parse(files.read(path))


def _merged(layers: list[Json]) -> Json:
    """A later layer wins. Of the objects, we read only some that are merged key by key."""
    merged = {name: value for layer in layers for name, value in layer.items()}
    for name in ("enabledPlugins", "env", "skillOverrides"):
        merged[name] = {key: value for layer in layers for key, value in values.mapping(layer.get(name)).items()}
    return merged


class Settings:
    def __init__(self, context: Context, folder: str | None) -> None:
        """As a session that starts in this folder would have them. With None, those that hold for every project."""
        self._config_folder = context.config_folder
        layers = list(map(_read, _own_paths(context, folder)))
        managed_layers = list(map(_read, _managed_paths(context.config_folder)))
        self.all = _merged([*layers, *managed_layers])
        self.managed = _merged(managed_layers)
        self.plugins = [name for name, on in self.all["enabledPlugins"].items() if on]
        self.hooks = "".join(values.encode(layer.get("hooks")).decode() for layer in layers)  # as text, to search

    def variable(self, name: str) -> str | None:
        """What `env` gives the hooks. For them it overrides the shell's."""
        return values.text(self.all["env"].get(name))

    def policy_against(self, plugin: str) -> str | None:
        """The key of the managed settings that keeps this plugin's hooks from running."""
        switch = self.managed["enabledPlugins"].get(plugin)
        blocks = {
            "disableAllHooks": self.managed.get("disableAllHooks") is True,
            "enabledPlugins": switch is False,
            "allowManagedHooksOnly": self.managed.get("allowManagedHooksOnly") is True and not switch,
        }
        return next((key for key, is_block in blocks.items() if is_block), None)

    def installs(self, plugin: str) -> list[Json]:
        """One for each scope, the user's first."""
        installed = values.mapping(_read(f"{self._config_folder}/plugins/installed_plugins.json").get("plugins"))
        return sorted(values.mappings(installed.get(plugin)), key=lambda each: each.get("scope") != "user")

    def installed(self, plugin: str, fact: str) -> str | None:
        """A fact such as `version` or `installPath`."""
        return next((values.text(each.get(fact)) for each in self.installs(plugin)), None)

    def marketplace(self, name: str) -> Json:
        """Where it comes from. One from a folder has a `path`, and its plugins are run from there."""
        known = _read(f"{self._config_folder}/plugins/known_marketplaces.json")
        return values.mapping(values.mapping(known.get(name)).get("source"))
