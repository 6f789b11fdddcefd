"""Checks of what should be installed and running."""

import os
import subprocess
from collections.abc import Iterator

from submetrics_client import __version__
from submetrics_client.claude.settings import read_settings
from submetrics_client.hook import connection
from submetrics_client.log.places import Places

from .finding import Finding

NAME = "subagent-metrics"
PLUGIN = f"{NAME}@submetrics"
START_DAEMON = "Run `systemctl --user restart submetrics` (after `submetrics service install`), or `submetrics daemon`."
PROBE = (
    "import fcntl, json, socket, sys, zlib; print(*sys.version_info[:3], sep='.'); sys.exit(sys.version_info < (3, 9))"
)


def plugins() -> Iterator[Finding]:
    settings = read_settings()
    version = settings.installed(PLUGIN, "version")
    if settings.are_hooks_off:
        yield Finding("plugin", "problem", "all hooks are off", "Remove disableAllHooks from Claude Code's settings.")
    elif PLUGIN in settings.plugins and version not in (None, __version__):
        fix = f"Update the older one: `claude plugin update {PLUGIN}`, or install the package again."
        yield Finding("plugin", "warning", f"the plugin is {version} and this command is {__version__}", fix)
    elif PLUGIN in settings.plugins:
        yield Finding("plugin", "ok", f"{PLUGIN} is enabled")
    elif "submetrics-hook" in settings.hooks:
        yield Finding("plugin", "ok", "the settings run submetrics-hook")
    else:
        install = f"`claude plugin marketplace add <the clone>`, then `claude plugin install {PLUGIN}`"
        fix = f"Run `claude plugin enable {PLUGIN}`." if version else f"Run {install}."
        yield Finding("plugin", "problem", f"{PLUGIN} is not enabled", fix)

    others = (name for name in settings.plugins if name != PLUGIN)
    rivals = [
        name for name in others if name.startswith(f"{NAME}@") or settings.hooks_mention(name, f"{NAME}.jsonl".encode())
    ]
    for name in rivals:
        yield Finding(
            "shell plugin", "problem", f"{name} logs the same calls", f"Run `claude plugin uninstall {name}`."
        )
    if not rivals:
        yield Finding("shell plugin", "ok", "it is not enabled")


def python() -> Finding:
    fix = "Put Python 3.9 or later on the PATH that Claude Code starts with, as python3."
    try:
        run = subprocess.run(["python3", "-I", "-S", "-c", PROBE], capture_output=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Finding("python3", "problem", f"it cannot be run: {error}", fix)
    said = (run.stdout or run.stderr).decode(errors="replace").strip()[-200:]
    if run.returncode:
        return Finding("python3", "problem", f"it cannot run the hook: {said}", fix)
    return Finding("python3", "ok", f"version {said}")


def daemon(places: Places) -> Finding:
    reply = connection.ask(places, {"op": "ping"}, 2)
    if reply.get("version") == __version__:
        return Finding("daemon", "ok", f"version {__version__} answers, as process {reply.get('pid')}")
    if reply:
        message = f"it is {reply.get('version', 'another version')} and this command is {__version__}"
        return Finding("daemon", "warning", message, START_DAEMON)
    if os.path.exists(places.socket):
        return Finding("daemon", "warning", "it has a socket but does not answer: killed, or frozen", START_DAEMON)
    return Finding("daemon", "ok", "not running; the hook writes the log itself")
