"""The Claude Code process behind a session, and whether it still runs."""

from __future__ import annotations

import os

from .. import files, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..values import Json


def registered(context: Context) -> dict[str, int]:
    """Open sessions by Claude Code's own list, which also has those that began before we were installed."""
    folder = f"{context.config_folder}/sessions"
    entries = (values.parse(files.read(f"{folder}/{name}")) for name in files.names(folder) if name.endswith(".json"))
    return {
        str(entry.get("sessionId")): entry["pid"]
        for entry in entries
        if is_running({"pid": entry.get("pid"), "start": entry.get("procStart"), "space": context.pid_space}, context)
    }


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
    return state != "Z" and not (start and identity.get("start") and start != identity["start"])


def _status(pid: int) -> tuple[str | None, str | None]:
    """The state and the start time, where there is a /proc."""
    fields = files.read(f"/proc/{pid}/stat").rpartition(b")")[2].decode().split()
    return (fields[0], fields[19]) if fields else (None, None)
