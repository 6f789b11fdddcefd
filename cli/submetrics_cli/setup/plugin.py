"""Installing the plugin through `claude plugin`."""

import shutil
import subprocess
from contextlib import suppress
from functools import partial

from submetrics_client import __version__
from submetrics_collector import files
from submetrics_collector.claude.settings import Settings
from submetrics_ledger.errors import UserError

from ..installation import MARKETPLACE, PLUGIN
from ..shell_plugin import shell_plugins
from . import plugin_copy
from .plan import Plan

CLAUDE_WAIT_S = 120


def install(plan: Plan, settings: Settings) -> None:
    folder = str(plugin_copy.folder())
    if not plugin_copy.is_current():
        plan.add(f"Copy the plugin to {folder}", plugin_copy.write)
    commands = _install_commands(settings, folder)
    if commands and not shutil.which("claude"):
        typed = " and ".join(f"`/plugin {' '.join(command[:3])}`".replace(" --scope", "") for command in commands)
        plan.left.append(f"There is no `claude` on the PATH. Run `submetrics setup` when there is, or type {typed}.")
    elif commands:
        earlier = settings.marketplace(MARKETPLACE).get("path")
        moved = f", in place of the one in {earlier}" if earlier and earlier != folder else ""
        plan.add(f"Install {PLUGIN} in Claude Code for your user{moved}", partial(_run_all, commands))
    for name in shell_plugins(settings):
        if shutil.which("claude"):
            plan.add(f"Disable {name}, which logs the same calls", partial(_disable, name), is_offer=True)
        else:
            plan.left.append(f"Type `/plugin disable {name}` in Claude Code: it logs the same calls.")


def uninstall(plan: Plan, settings: Settings) -> None:
    is_added = bool(settings.marketplace(MARKETPLACE))
    if is_added and not shutil.which("claude"):  # the copy stays, or the plugin would fail to load
        plan.left.append(f"Type `/plugin marketplace remove {MARKETPLACE}` in Claude Code, then run this again.")
        return
    if is_added:
        plan.add(f"Remove {PLUGIN} and its marketplace from Claude Code", _remove_marketplace)
    for name in _disabled_by_us():
        if settings.installs(name) and name not in settings.plugins and shutil.which("claude"):
            plan.add(f"Enable {name} again", partial(_claude, "enable", name), is_offer=True)
    if plugin_copy.folder().exists():
        plan.add(f"Delete {plugin_copy.folder()}", partial(_delete_copy, settings))


def _install_commands(settings: Settings, folder: str) -> list[list[str]]:
    commands = [] if settings.marketplace(MARKETPLACE).get("path") == folder else [["marketplace", "add", folder]]
    if settings.installed(PLUGIN, "scope") != "user":
        return [*commands, ["install", PLUGIN]]
    if settings.installed(PLUGIN, "version") != __version__:
        commands.append(["update", PLUGIN, "--scope", "user"])
    if PLUGIN not in settings.plugins:
        commands.append(["enable", PLUGIN, "--scope", "user"])
    return commands


def _run_all(commands: list[list[str]]) -> None:
    for command in commands:
        try:
            _claude(*command)
        except UserError as error:
            if command[:2] != ["marketplace", "add"] or "already" not in str(error):
                raise
            # An old Claude Code cannot point a marketplace elsewhere.
            _remove_marketplace()
            _claude(*command)
            _claude("install", PLUGIN)
            return


def _remove_marketplace() -> None:
    _claude("marketplace", "remove", MARKETPLACE)


def _claude(*arguments: str) -> None:
    """It runs outside any project, whose settings it would change too."""
    command = ["claude", "plugin", *arguments]
    try:
        run = subprocess.run(
            command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=CLAUDE_WAIT_S, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise UserError(str(error)) from None
    if run.returncode:
        raise UserError(f"`{' '.join(command)}` said: {(run.stderr or run.stdout).decode(errors='replace').strip()}")


def _disable(name: str) -> None:
    _claude("disable", name)
    files.replace(_list_of_disabled(), " ".join({*_disabled_by_us(), name}).encode())


def _disabled_by_us() -> list[str]:
    return files.read(_list_of_disabled()).decode().split()


def _list_of_disabled() -> str:
    return str(plugin_copy.home() / "disabled.txt")


def _delete_copy(settings: Settings) -> None:
    if settings.marketplace(MARKETPLACE).get("path") == str(plugin_copy.folder()):
        raise UserError("Claude Code still runs the plugin from there")
    shutil.rmtree(plugin_copy.folder())
    files.remove(_list_of_disabled())
    with suppress(OSError):  # the user may keep files there too
        plugin_copy.home().rmdir()
