"""What a log holds for some sessions, kept so that a commit need not read the whole log."""

from __future__ import annotations

import os
import zlib

from .. import cache, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import BinaryIO

    from ..values import Json
    from .places import Places

CHUNK = 1024 * 1024
FINGERPRINT_BYTES = 2048
WORTH_SAVING_BYTES = 32 * 1024  # replaying less than this is quicker than saving


class Checkpoint:
    """An index of the log up to `position`. It is true whenever it was saved, so saving needs no lock."""

    def __init__(self, sessions: Iterable[str]) -> None:
        self._sessions = set(sessions)
        self._keys = {values.encode(session).split(b'"')[1] for session in self._sessions}
        self._path: str | None = None
        self._forget()

    def _forget(self) -> None:
        self.position = 0
        self._fingerprint: list[int] = []
        # By session and agent: the transcript's size when last committed, then each line's offset.
        self._calls: dict[str, dict[str, list[int]]] = {session: {} for session in self._sessions}
        self.shell_sessions: set[str] = set()  # those with lines of the shell plugin
        self._unsaved_bytes = 0

    @classmethod
    def load(cls, places: Places, session: str) -> Checkpoint:
        checkpoint = cls([session])
        checkpoint._path = f"{places.session(session)}/checkpoint"
        saved = cache.load(checkpoint._path)
        if session in saved.get("calls", ()):
            checkpoint.position, checkpoint._fingerprint = saved["position"], saved["fingerprint"]
            checkpoint._calls, checkpoint.shell_sessions = saved["calls"], set(saved["shell"])
        return checkpoint

    def save(self) -> None:
        if self._path and self._unsaved_bytes >= WORTH_SAVING_BYTES:
            place = {"position": self.position, "fingerprint": self._fingerprint}
            cache.save(self._path, {**place, "calls": self._calls, "shell": list(self.shell_sessions)})
            self._unsaved_bytes = 0

    def covers(self, session: str) -> bool:
        return session in self._sessions

    def sizes(self, session: str) -> dict[str, int]:
        """The size of each logged call's transcript when it was last committed."""
        return {agent: call[0] for agent, call in self._calls[session].items()}

    def offsets(self, session: str) -> dict[str, list[int]]:
        """Where each logged call's lines start."""
        return {agent: call[1:] for agent, call in self._calls[session].items()}

    def lines(self, log: BinaryIO, session: str, agent: str) -> list[Json]:
        found = []
        for offset in self._calls[session].get(agent, ())[1:]:
            log.seek(offset)
            found.append(values.parse(log.readline()))
        return found

    def note_size(self, record: Json) -> None:
        """Remember a transcript that grew without adding a line, so that sweeps leave it alone."""
        call = self._calls[record["session"]].get(record["agent_id"])
        size = values.number(record.get("transcript_bytes")) or 0
        if call and size > call[0]:
            call[0] = size
            self._unsaved_bytes += WORTH_SAVING_BYTES

    def catch_up_with(self, path: str, *, skip: bool = False) -> None:
        """`skip` is for a new session, of which the log can hold nothing yet."""
        try:
            with open(path, "rb") as log:
                if skip and not self.position:
                    self._advance(log, log.seek(0, os.SEEK_END))
                self.catch_up(log)
        except FileNotFoundError:
            self._forget()

    def catch_up(self, log: BinaryIO) -> None:
        if self.position and self._fingerprint != _fingerprint(log, self.position):
            self._forget()
        position = log.seek(self.position)
        only_key = next(iter(self._keys)) if len(self._keys) == 1 else b""
        size = os.fstat(log.fileno()).st_size
        while position < size and (chunk := log.read(CHUNK) + log.readline()):
            whole = chunk.rfind(b"\n") + 1
            if only_key in chunk:
                self._absorb(chunk[:whole], position)
            position += whole
            if whole < len(chunk):
                break  # a line that is torn, or still being written
        if position != self.position:
            self._advance(log, position)

    def _advance(self, log: BinaryIO, position: int) -> None:
        self._unsaved_bytes += position - self.position
        self.position, self._fingerprint = position, _fingerprint(log, position)

    def _absorb(self, chunk: bytes, offset: int) -> None:
        for raw in chunk.split(b"\n"):
            # Cutting the session out of the bytes is ten times quicker than parsing them.
            after = raw.partition(b'"session"')[2].split(b'"', 2)
            line = values.parse(raw) if len(after) == 3 and after[1] in self._keys else {}
            session, agent = values.text(line.get("session")), values.text(line.get("agent_id"))
            if session in self._sessions:
                if agent:
                    call = self._calls[session].setdefault(agent, [0])
                    call[0] = values.number(line.get("transcript_bytes")) or 0
                    call.append(offset)
                else:
                    self.shell_sessions.add(session)
            offset += len(raw) + 1


def _fingerprint(log: BinaryIO, position: int) -> list[int]:
    start = max(0, position - FINGERPRINT_BYTES)
    return [os.fstat(log.fileno()).st_ino, zlib.crc32(os.pread(log.fileno(), position - start, start))]
