"""What the budget has yet to tell. Only a hook can speak, and only when Claude Code fires an event."""

import zlib
from contextlib import suppress

from submetrics_collector import cache, files
from submetrics_collector.claude.messages import BUDGET_OPENING
from submetrics_collector.log.places import Places
from submetrics_ledger.limits import Limit

MOST_TOLD = 5  # in one message
USER, MAIN = "the user", "the main conversation"


class News:
    """It is kept in each session's state, so that a restart neither loses nor repeats it."""

    def __init__(self, places: Places) -> None:
        self.places = places

    def add(self, session: str, about: str, words: str, *hearers: str) -> None:
        """A hearer is USER, MAIN or a subagent's id. Later words about the same thing replace the earlier."""
        untold = cache.load(path := self._untold(session))
        cache.save(path, untold | {hearer: untold.get(hearer, {}) | {about: words} for hearer in hearers})

    def show_now(self, session: str, words: str) -> None:
        """For hooks/display.js, as no event may come while the main conversation waits for its subagents."""
        with suppress(OSError):
            files.replace(self.places.budget_news(session), (BUDGET_OPENING + words).encode(errors="replace"))

    def take(self, session: str, hearer: str) -> str | None:
        for_all = cache.load(path := self._untold(session))
        if untold := list(for_all.pop(hearer, {}).values()):
            cache.save(path, for_all)
        more = [f"and {len(untold) - MOST_TOLD:,} more like these."] * (len(untold) > MOST_TOLD)
        return "\n".join(BUDGET_OPENING + words for words in (*untold[:MOST_TOLD], *more)) or None

    def is_first_warning(self, session: str, limit: Limit) -> bool:
        """Once for each limit and value."""
        path = f"{self.places.session(session)}/warned-{zlib.crc32(limit.name.encode()):08x}"
        allowed = repr(limit.allowed).encode()
        if files.read(path) == allowed:
            return False
        with suppress(OSError):
            files.replace(path, allowed)
        return True

    def _untold(self, session: str) -> str:
        return f"{self.places.session(session)}/budget-untold"
