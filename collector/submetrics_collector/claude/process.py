"""The Claude Code process behind a session, and whether it still runs."""

from __future__ import annotations

import os
import time

from .. import clock, files, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..values import Json


PS_KEPT_S = 5  # the daemon asks several times a second
_starts: dict[int, tuple[float, str | None]] = {}  # what `ps` said of a process, and when


def registered(context: Context) -> dict[str, int]:
    """Open sessions by Claude Code's own list, which also has those that began before we were installed."""
    folder, found = f"{context.config_folder}/sessions", {}
    for path in (f"{folder}/{name}" for name in files.names(folder) if name.endswith(".json")):
        entry = values.parse(files.read(path))
        # We know the form of its start time only where there is a /proc.
        start = {"start": entry.get("procStart")} if _has_proc() else {"seen": files.stat(path).changed}
        if is_running({"pid": entry.get("pid"), "space": context.pid_space, **start}, context):
            found[str(entry.get("sessionId"))] = entry["pid"]
    return found


def identify(pid: int | None, context: Context) -> Json:
    """Enough to tell this process from a later one with its number."""
    return {"pid": pid, "start": _status(pid)[1] if pid else None, "space": context.pid_space}


def is_running(identity: Json, context: Context) -> bool | None:
    """None when we cannot tell: no pid is known, or it belongs to another container or machine."""
    pid = values.number(identity.get("pid"))
    if not pid or pid >= 2**31 or identity.get("space") != context.pid_space:
        return None
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    state, start = _status(pid)
    if start and "seen" in identity:
        return (clock.seconds(start) or 0) <= float(identity["seen"]) + 1
    return state != "Z" and not (start and identity.get("start") and start != identity["start"])


def _status(pid: int) -> tuple[str | None, str | None]:
    """The state and the start time, as far as they can be had."""
    if not _has_proc():
        if pid not in _starts or time.monotonic() - _starts[pid][0] > PS_KEPT_S:
            _starts[pid] = time.monotonic(), _start_by_ps(pid)
        return None, _starts[pid][1]
    fields = files.read(f"/proc/{pid}/stat").rpartition(b")")[2].decode().split()
    return (fields[0], fields[19]) if fields else (None, None)


def _has_proc() -> bool:
    return os.path.exists("/proc/self/stat")


def _start_by_ps(pid: int) -> str | None:
    """As a timestamp, so that it is the same in every zone and language."""
    import subprocess

    command = ["/usr/bin/env", "LC_ALL=C", "TZ=UTC", "ps", "-o", "lstart=", "-p", str(pid)]
    try:
        said = subprocess.run(command, capture_output=True, text=True, timeout=1, check=False).stdout
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.strptime(said.strip()))
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
