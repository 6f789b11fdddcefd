"""What a log holds for one session or for all, kept so that a commit need not read the whole log."""

from __future__ import annotations

import os
import zlib

from .. import cache, files, values
from . import seal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from ..values import Json, Parser
    from .places import Places

CHUNK = 1024 * 1024
FINGERPRINT_BYTES = 2048
WORTH_SAVING_BYTES = 8 * 1024  # replaying less than this is quicker than saving
SAVED = ("session", "position", "fingerprint", "generation", "offsets", "sizes", "has_gap", "shell_sessions")


class Checkpoint:
    """An index of the log up to `position`. It is true whenever it was saved, so saving needs no lock."""

    def __init__(self, session: str | None, read_line: Parser | None = None) -> None:
        """With no session it covers all. `read_line` can stand in for the function of that name in validity.py."""
        self.session = session
        self._key = values.encode(session).split(b'"')[1] if session else b""
        self._read_line = read_line or _read_line
        self._path: str | None = None
        self.generation = ""
        self._forget()

    def _forget(self) -> None:
        self.position = 0
        self.fingerprint: list[int] = []
        # Each of these three is by session, then by agent.
        self.offsets: dict[str, dict[str, list[int]]] = {}  # of its lines
        self.sizes: dict[str, dict[str, int]] = {}  # of its transcript, as logged
        self.has_gap: dict[str, dict[str, bool]] = {}  # a part may be missing
        self.shell_sessions: dict[str, bool] = {}  # those with lines of the shell plugin
        self._unsaved_bytes = 0
        self._is_fresh = True  # all of it was read just now

    @classmethod
    def load(cls, places: Places, session: str) -> Checkpoint:
        checkpoint = cls(session)
        checkpoint._path, checkpoint.generation = places.checkpoint(session), seal.generation(places)
        saved = cache.load(checkpoint._path)
        if saved.get("session") == session and saved["generation"] == checkpoint.generation:
            vars(checkpoint).update(saved, _is_fresh=False)
        return checkpoint

    def save(self) -> None:
        if self._path and self._unsaved_bytes >= WORTH_SAVING_BYTES:
            cache.save(self._path, {name: getattr(self, name) for name in SAVED})
            self._unsaved_bytes = 0

    def enter(self, generation: str) -> None:
        """Forget what was read in an earlier generation of the log."""
        if generation != self.generation:
            if not self._is_fresh:
                self._forget()
            self._unsaved_bytes += self.position
        self.generation, self._is_fresh = generation, False

    def covers(self, session: str) -> bool:
        return self.session in (None, session)

    def logged_sizes(self, session: str) -> dict[str, int]:
        """For each call that has all its parts, the size of its transcript when it was last committed."""
        gaps = self.has_gap.get(session, {})
        return {agent: size for agent, size in self.sizes.get(session, {}).items() if agent not in gaps}

    def lines(self, log: BinaryIO, session: str, agent: str) -> list[Json]:
        for _ in range(2):
            found = []
            for offset in self.offsets.get(session, {}).get(agent, ()):
                log.seek(offset)
                found.append(self._read_line(log.readline()))
            if all((line.get("session"), line.get("agent_id")) == (session, agent) for line in found):
                return found
            self._forget()  # the lines have moved
            self.catch_up(log)
        raise OSError("the log is being rewritten")

    def note_size(self, record: Json) -> None:
        """Remember a transcript that the log has all of, though it added no line, so that sweeps leave it alone."""
        sizes, agent, size = (
            self.sizes.get(record["session"], {}),
            record["agent_id"],
            record.get("transcript_bytes") or 0,
        )
        if agent in sizes and (
            self.has_gap.get(record["session"], {}).pop(agent, False) or size not in (0, sizes[agent])
        ):
            sizes[agent] = size or sizes[agent]
            self._unsaved_bytes += WORTH_SAVING_BYTES

    def catch_up_with(self, path: str, *, skip: bool = False) -> None:
        """`skip` is for a new session, of which the log can hold nothing yet."""
        try:
            with files.open_regular(path) as log:
                if skip and not self.position:
                    end = log.seek(0, os.SEEK_END)
                    self._advance(log, end, _bytes_before(log, end))
                self.catch_up(log)
        except FileNotFoundError:
            self._forget()

    def catch_up(self, log: BinaryIO) -> None:
        tail = _bytes_before(log, self.position)
        if self.position and self.fingerprint != _fingerprint(log, tail):
            self._forget()
            tail = b""
        position = log.seek(self.position)
        size = os.fstat(log.fileno()).st_size
        while position < size and (chunk := log.read(CHUNK) + log.readline()):
            whole = chunk.rfind(b"\n") + 1
            if self._key in chunk:
                self._absorb(chunk[:whole], position)
            position += whole
            tail = (tail + chunk[max(0, whole - FINGERPRINT_BYTES) : whole])[-FINGERPRINT_BYTES:]
            if whole < len(chunk):
                break  # a line that is torn, or still being written
        if position != self.position:
            self._advance(log, position, tail)

    def _advance(self, log: BinaryIO, position: int, tail: bytes) -> None:
        """`tail` is what was read last. The file may no longer hold it, as reading takes no lock."""
        self._unsaved_bytes += position - self.position
        self.position, self.fingerprint = position, _fingerprint(log, tail)

    def _absorb(self, chunk: bytes, offset: int) -> None:
        for raw in chunk.split(b"\n"):
            # Cutting the session out of the bytes is ten times quicker than parsing them.
            is_wanted = not self.session or raw.partition(b'"session"')[2].split(b'"', 2)[1:2] == [self._key]
            line = self._read_line(raw) if raw and is_wanted else {}
            if line.get("session") and self.covers(line["session"]):
                self._note(line, offset)
            offset += len(raw) + 1

    def _note(self, line: Json, offset: int) -> None:
        session, agent = line["session"], line.get("agent_id")
        if not agent:
            self.shell_sessions[session] = True
            return
        offsets = self.offsets.setdefault(session, {}).setdefault(agent, [])
        offsets.append(offset)
        self.sizes.setdefault(session, {})[agent] = line.get("transcript_bytes") or 0
        if line.get("part", 1) != len(offsets):
            self.has_gap.setdefault(session, {})[agent] = True


def _read_line(raw: bytes) -> Json:
    from .validity import read_line  # a hook that finds no new line does without it

    return read_line(raw)


def _bytes_before(log: BinaryIO, position: int) -> bytes:
    start = max(0, position - FINGERPRINT_BYTES)
    return os.pread(log.fileno(), position - start, start)


def _fingerprint(log: BinaryIO, tail: bytes) -> list[int]:
    return [os.fstat(log.fileno()).st_ino, zlib.crc32(tail)]
