"""What earlier sweeps of a session found, and its lines do not show."""

from __future__ import annotations

import time

from .. import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

RETRY_S = 3600  # for a transcript that took too long to read


class Memory:
    def __init__(self, path: str, saved: Json) -> None:
        self._path, self._saved = path, saved
        self.elsewhere = dict(saved.get("elsewhere", {}))  # the size of each file or stretch that is not this session's
        self.too_slow = dict(saved.get("too_slow", {}))

    @classmethod
    def load(cls, path: str) -> Memory:
        return cls(path, cache.load(path))

    def save(self) -> None:
        found = {name: table for name in ("elsewhere", "too_slow") if (table := getattr(self, name))}
        if found != self._saved:
            cache.save(self._path, found)

    def has_time_for(self, agent_id: str, deadline: float) -> bool:
        attempt = self.too_slow.get(agent_id)
        needed = 2 * attempt["seconds"] if attempt and time.time() - attempt["when"] < RETRY_S else 0
        return bool(time.monotonic() + needed < deadline)
