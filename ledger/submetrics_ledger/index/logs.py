"""The logs behind an index: what is new in them, and the lines at given offsets."""

import os
import shutil
import tempfile
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import IO

import msgspec

from .. import lines
from ..copies import Found
from ..errors import UserError
from ..scan import BUFFER, Scan

Progress = Callable[[int], AbstractContextManager[Callable[[int], object]]]  # takes the bytes to read, then those read
Place = tuple[int, int]  # of a line: the number of its log, and its offset
CLOCK_STEP_NS = 2 * 10**9  # on some file systems, two writes within this time leave the same ctime
MAX_OPEN = 32
# Lines share these texts, which saves a quarter of a large report's memory.
REPEATED = ("session", "prompt_id", "cwd", "project", "subagent_type", "skill", "skill_version", "status", "model")
LINES_A_STEP = 10_000  # of the progress bar


class Seen(msgspec.Struct):
    """What an index holds of one log."""

    number: int
    scan: Scan = msgspec.field(default_factory=Scan)
    stat: list[int] | None = None  # while this stays the same, so does the log


def no_progress(_: int) -> AbstractContextManager[Callable[[int], object]]:
    return nullcontext(id)


def stat_of(path: str | int) -> list[int]:
    found = os.stat(path)
    return [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]


class Logs:
    def __init__(self, names: Iterable[str]) -> None:
        first_names: dict[str, str] = {}
        for name in names:
            first_names.setdefault(os.path.realpath(name) if os.path.isfile(name) else name, name)
        self.paths, self.names = list(first_names), list(first_names.values())
        self.seen: dict[str, Seen] = {}  # by path
        self.numbers: list[int] = []  # by place. A log keeps its number when others come before it
        self.places: dict[int, int] = {}
        self._stats: dict[str, list[int] | None] = {}
        self._texts: dict[str | None, str | None] = {}
        self._inodes: dict[str, int] = {}
        self._pipes: dict[str, IO[bytes]] = {}
        self._open_files: dict[int, IO[bytes]] = {}

    def go_on_from(self, seen: dict[str, Seen]) -> bool:
        """Return whether the logs still hold all that was seen of them. If not, they are read from their start."""
        self._stats = {path: _settled_stat(path) for path in self.paths}
        holds = [path for path in self.paths if path in seen] == list(seen) and all(map(self._holds, seen.items()))
        seen = dict(seen) if holds else {}
        self.seen = {path: seen.setdefault(path, Seen(len(seen))) for path in self.paths}
        self.numbers = [each.number for each in self.seen.values()]
        self.places = {number: place for place, number in enumerate(self.numbers)}
        return holds

    def _holds(self, item: tuple[str, Seen]) -> bool:
        path, seen = item
        if seen.stat and seen.stat == self._stats[path]:
            return True
        with self._open(path) as file:
            return seen.scan.still_holds(file)

    def new_lines(self, progress: Progress) -> Iterator[Found]:
        with progress(sum(os.path.getsize(path) - seen.scan.size for path, seen in self.seen.items())) as advance:
            for place, (path, seen) in enumerate(self.seen.items()):
                with self._open(path, BUFFER) as file:
                    shown = file.seek(seen.scan.size)
                    for count, (offset, line) in enumerate(seen.scan.read_on(file), 1):
                        yield Found(place, offset, line)
                        if count % LINES_A_STEP == 0:
                            advance(offset - shown)
                            shown = offset
                advance(seen.scan.size - shown)
                seen.stat = self._stats[path]

    def scans(self) -> dict[str, Scan]:
        """By the name that each log was given."""
        return {name: seen.scan for name, seen in zip(self.names, self.seen.values(), strict=True)}

    def name_of(self, number: int) -> str:
        return self.names[self.places[number]]

    def found_at(self, places: Sequence[Place]) -> list[Found]:
        return [
            Found(self.places[log], offset, line)
            for (log, offset), line in zip(places, self.lines_at(places), strict=True)
        ]

    def lines_at(self, places: Iterable[Place]) -> list[lines.Line]:
        found = []
        for number, offset in places:
            try:
                found.append(line := lines.decode(self.raw_at(number, offset)))
            except (ValueError, msgspec.DecodeError):
                raise self._changed(self.paths[self.places[number]]) from None
            for name in REPEATED:
                setattr(line, name, self._texts.setdefault(text := getattr(line, name), text))
        return found

    def raw_at(self, number: int, offset: int) -> bytes:
        """The JSON of the line that starts there."""
        if number not in self._open_files:
            if len(self._open_files) == MAX_OPEN:
                self._open_files.popitem()[1].close()
            self._open_files[number] = self._open(self.paths[self.places[number]])
        file = self._open_files[number]
        file.seek(offset)
        return file.readline().removeprefix(BOM_UTF8).strip()

    def close(self) -> None:
        for file in (*self._open_files.values(), *self._pipes.values()):
            file.close()

    def _open(self, path: str, buffering: int = -1) -> IO[bytes]:
        if path not in self._pipes and not os.path.isfile(path):  # a pipe cannot be read twice
            with open(path, "rb") as pipe:
                self._pipes[path] = tempfile.NamedTemporaryFile()  # noqa: SIM115
                shutil.copyfileobj(pipe, self._pipes[path])
                self._pipes[path].flush()
        file = open(self._pipes[path].name if path in self._pipes else path, "rb", buffering=buffering)  # noqa: SIM115
        inode = os.fstat(file.fileno()).st_ino
        if self._inodes.setdefault(path, inode) != inode:
            raise self._changed(path)
        return file

    @staticmethod
    def _changed(path: str) -> UserError:
        return UserError(f"{path} was rewritten while it was being read. Run the command again.")


def _settled_stat(path: str) -> list[int] | None:
    """None for a file that was written so recently that another write might not show."""
    stat = stat_of(path)
    return stat if time.time_ns() - stat[-1] > CLOCK_STEP_NS else None
