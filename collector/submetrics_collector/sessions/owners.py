"""Which Claude Code processes have a session open. Each has a small file in the session's state."""

from __future__ import annotations

import time

from .. import files, values
from ..claude import process
from ..claude.layout import SessionFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..log.places import Places
    from ..values import Json

SILENT_S = 24 * 3600  # an owner that we cannot see is given up after this long without activity


def claim(places: Places, session: SessionFiles, context: Context, *, is_start: bool = False) -> bool:
    """Note that this hook's Claude Code has the session open. Return whether that is news."""
    path = _own_path(places, session.id, context)
    known = values.parse(files.read(path))
    if known and (not is_start or (not known.get("ended") and process.is_running(known, context))):
        if is_start and known.pop("left", None):
            files.replace(path, values.encode(known))
        return False
    # A process first seen in mid-session may own subagents of any age.
    _write(path, session, context, {"since": time.time() if is_start else 0})
    return True


def leave(places: Places, session_id: str, context: Context, size: int) -> None:
    """The user has moved to another session, but the process goes on, and so may the subagents.

    `size` is that of its transcript before the last sweep.
    """
    path = _own_path(places, session_id, context)
    if known := values.parse(files.read(path)):
        files.replace(path, values.encode({**known, "left": True}))
        name = places.session(session_id).rpartition("/")[2]
        files.replace(f"{places.left}/{name}", b"%d" % size)


def release(places: Places, session: SessionFiles, context: Context) -> None:
    _write(_own_path(places, session.id, context), session, context, {"ended": True})


def _own_path(places: Places, session_id: str, context: Context) -> str:
    return f"{places.session(session_id)}/{context.pid or 'unknown'}.owner"


def _write(path: str, session: SessionFiles, context: Context, facts: Json) -> None:
    identity = process.identify(context.pid or process.registered(context).get(session.id), context)
    files.replace(
        path,
        values.encode({"session": session.id, "transcript": session.path, "cwd": session.cwd, **identity, **facts}),
    )


class Owners:
    """The owners of one session, as its state folder has them now."""

    def __init__(self, folder: str, context: Context) -> None:
        self.folder = folder
        self.session: SessionFiles | None = None
        self.live: list[Json] = []
        self.gone: list[str] = []  # paths
        for path in (f"{folder}/{name}" for name in files.names(folder) if name.endswith(".owner")):
            owner = values.parse(files.read(path))
            if name := values.text(owner.get("session")):
                self.session = SessionFiles(name, values.text(owner.get("transcript")), values.text(owner.get("cwd")))
            if self.session and name and _is_live(owner, path, self.session, context):
                self.live.append(owner)
            else:
                self.gone.append(path)

    @property
    def is_left(self) -> bool:
        return all(owner.get("left") for owner in self.live)

    @property
    def over_before(self) -> float:
        """No live owner can be running a subagent that was last active before this time."""
        return min((values.number(owner.get("since")) or 0 for owner in self.live), default=float("inf"))


def all_owners(places: Places, context: Context) -> list[Owners]:
    return [Owners(f"{places.sessions}/{name}", context) for name in files.names(places.sessions)]


def _is_live(owner: Json, path: str, session: SessionFiles, context: Context) -> bool:
    if owner.get("ended"):
        return False
    running = process.is_running(owner, context)
    if running is not None:
        return running
    paths = (path, session.path or "", *session.transcripts().values())
    return any(time.time() - files.stat(each).changed < SILENT_S for each in paths)
