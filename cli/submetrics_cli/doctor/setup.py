"""Checks of what should be installed and running."""

import os
import subprocess
from collections.abc import Iterator

from submetrics_client import __version__, connection
from submetrics_client.environment import log_path
from submetrics_collector import files
from submetrics_collector.claude.settings import Settings
from submetrics_collector.log.places import Places

from .. import services
from ..installation import HOOK_PROGRAM, MARKETPLACE, PLUGIN, START_DAEMON, own_context
from ..log_settings import current_folder
from ..options import named_files
from ..setup import plugin_copy
from ..shell_plugin import shell_plugins
from .finding import Finding

SET_UP = "Run `submetrics setup`."
PROBE = (
    "import fcntl, json, socket, sys, zlib; print(*sys.version_info[:3], sep='.'); sys.exit(sys.version_info < (3, 9))"
)


def plugins(places: Places) -> Iterator[Finding]:
    settings = Settings(own_context(), current_folder())
    yield _plugin(settings)
    rivals = shell_plugins(settings)
    for name in rivals:
        yield Finding("shell plugin", "problem", f"{name} logs the same calls", f"Run `claude plugin disable {name}`.")
    if not rivals:
        yield Finding("shell plugin", "ok", "it is not enabled")
    if (log := settings.variable("SUBMETRICS_LOG")) and log_path(log) != places.log and not named_files():
        message = f"Claude Code's settings send the hook to {log}, but this shell reads {places.log}"
        yield Finding("log", "warning", message, "Unset SUBMETRICS_LOG in the shell.")


def _plugin(settings: Settings) -> Finding:
    version, folder = settings.installed(PLUGIN, "version"), settings.marketplace(MARKETPLACE).get("path")
    if key := settings.policy_against(PLUGIN):
        fix = f"Ask your administrator to allow {PLUGIN}. Until then, `submetrics backfill` logs without hooks."
        return Finding("plugin", "problem", f"managed settings block our hooks, by {key}", fix)
    if settings.all.get("disableAllHooks") is True:
        return Finding("plugin", "problem", "all hooks are off", "Remove disableAllHooks from Claude Code's settings.")
    if PLUGIN not in settings.plugins and HOOK_PROGRAM in settings.hooks:
        return Finding("plugin", "ok", f"the settings run {HOOK_PROGRAM}")
    if PLUGIN not in settings.plugins:
        fix = f"Run `claude plugin enable {PLUGIN}`." if version else SET_UP
        return Finding("plugin", "problem", f"{PLUGIN} is not enabled", fix)
    if folder and not os.path.exists(folder):
        return Finding("plugin", "problem", f"Claude Code runs it from {folder}, which is gone", SET_UP)
    if version not in (None, __version__):
        return Finding("plugin", "warning", f"the plugin is {version} and this command is {__version__}", SET_UP)
    return Finding("plugin", "ok", f"{PLUGIN} is enabled")


def python() -> Finding:
    fix = "Run `submetrics setup`, or put Python 3.9 or later on the PATH that Claude Code starts with, as python3."
    plugin = Settings(own_context(), current_folder()).marketplace(MARKETPLACE).get("path") or plugin_copy.folder()
    noted = os.fsdecode(files.read(f"{plugin}/{plugin_copy.INTERPRETER}")).removesuffix("\n")
    try:
        command = [noted if os.access(noted, os.X_OK) else "python3", "-I", "-S", "-c", PROBE]
        run = subprocess.run(command, capture_output=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Finding("python3", "problem", f"it cannot be run: {error}", fix)
    said = (run.stdout or run.stderr).decode(errors="replace").strip()[-200:]
    if run.returncode:
        return Finding("python3", "problem", f"it cannot run the hook: {said}", fix)
    return Finding("python3", "ok", f"version {said}")


def daemon(places: Places) -> Finding:
    reply = connection.ask(places.log, {"op": "ping"}, 2)
    if reply.get("version") == __version__:
        return Finding("daemon", "ok", f"version {__version__} answers, as process {reply.get('pid')}")
    if reply:
        message = f"it is {reply.get('version', 'another version')} and this command is {__version__}"
        return Finding("daemon", "warning", message, START_DAEMON)
    if os.path.exists(connection.socket_of(places.log)):
        return Finding("daemon", "warning", "it has a socket but does not answer: killed, or frozen", START_DAEMON)
    manager = services.manager()
    if manager and (job := services.daemon_job(manager, places.log)) in services.installed(manager, places.log):
        message = f"{manager.title} has it as {job.name}, but it does not run"
        return Finding("daemon", "warning", message, f"{START_DAEMON} For its messages: {manager.messages_of(job)}")
    return Finding("daemon", "ok", "not running; the hook writes the log itself")
