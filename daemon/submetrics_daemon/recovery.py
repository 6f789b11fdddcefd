"""Watching the open sessions, so that one whose Claude Code is killed is closed within seconds."""

import logging
import time
from typing import Any

import anyio

from submetrics_collector.context import Context
from submetrics_collector.log import spool
from submetrics_collector.log.places import Places
from submetrics_collector.sessions.owners import all_owners
from submetrics_collector.sessions.recovery import recover

from .writer import Writer

INTERVAL_S = 1.0
RECOVERY_S = 3.0  # a shutdown waits for a round, so keep it short

logger = logging.getLogger(__name__)


class Recovery:
    def __init__(self, places: Places, context: Context, writer: Writer) -> None:
        self.context = context
        self.places = places
        self.writer = writer
        self._woken = anyio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        while True:
            self._woken = anyio.Event()
            try:
                is_needed = await anyio.to_thread.run_sync(self._round)
            except Exception:  # whatever a transcript holds, the writer must go on
                logger.exception("could not look after the open sessions")
                is_needed = True
            await (anyio.sleep(INTERVAL_S) if is_needed else self._woken.wait())

    def _round(self) -> bool:
        """Return whether anything is left to watch."""
        try:
            if spool.waiting(self.places):
                self._send([])
            recover(self.places, self.context.but(deadline=time.monotonic() + RECOVERY_S), self._send)
        except OSError:
            return True  # the writer has said why
        return bool(spool.waiting(self.places)) or any(
            each.live or each.gone for each in all_owners(self.places, self.context)
        )

    def _send(self, records: list[dict[str, Any]]) -> None:
        anyio.from_thread.run(self.writer.commit, records)
