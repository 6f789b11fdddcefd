"""What a process's environment says. The collector may run in another process, so it is told."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def config_folder() -> str:
    """Claude Code's."""
    return _absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def default_log(folder: str) -> str:
    return f"{folder}/subagent-metrics.jsonl"


def log_path(named: str | None = None) -> str:
    return _absolute(named or os.environ.get("SUBMETRICS_LOG") or default_log(config_folder()))


def surroundings() -> dict[str, Any]:
    """The arguments of the collector's `Context`."""
    pid = os.environ.get("CLAUDE_PID", "")  # old releases do not say
    return {
        "home": os.path.expanduser("~"),
        "config_folder": config_folder(),
        "pid": int(pid) if pid.isdecimal() and len(pid) < 10 else None,
        "pid_space": _pid_space(),
    }


def _pid_space() -> str:
    try:
        return f"{os.uname().nodename} {os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return ""


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))
