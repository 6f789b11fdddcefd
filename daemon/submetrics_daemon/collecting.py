"""Running the collector for a hook's record, in a thread. A refusal leaves the work to the hook."""

import time
from collections.abc import Callable, Coroutine
from typing import Any

import anyio

from submetrics_client import __version__
from submetrics_collector.claude.event import Event
from submetrics_collector.context import Context, LeftToHookError
from submetrics_collector.events import Collector
from submetrics_collector.log.places import Places

from .protocol import Collect
from .writer import Writer

Json = dict[str, Any]
READERS = 128  # most of them only wait for a late row
MOST_BYTES = 4_000_000  # of one transcript. Python runs one thread at a time, so a long read would hold up the budget


class Collecting:
    def __init__(
        self, places: Places, context: Context, writer: Writer, answer: Callable[[Json], Coroutine[Any, Any, Json]]
    ) -> None:
        self._places, self._context, self._writer, self._answer = places, context, writer, answer
        self._readers = anyio.CapacityLimiter(READERS)  # their own, or they would take all threads from the writer

    async def collect(self, request: Collect) -> Json:
        """Return what the hook is to print, once the lines are on disk."""
        if request.version != __version__:
            raise ValueError(f"this daemon is {__version__}")
        return await anyio.to_thread.run_sync(self._run, request.record, limiter=self._readers)

    def _run(self, record: Json) -> Json:
        try:
            surroundings, left_s = record["surroundings"], record["waits_until"] - time.time()
            context = self._context.but(**surroundings, deadline=time.monotonic() + left_s, most_bytes=MOST_BYTES)
        except (KeyError, TypeError) as error:
            raise ValueError(f"that is no hook's record: {error}") from None
        if context.pid_space != self._context.pid_space:
            raise ValueError("this daemon sees other processes")
        if left_s <= 0:  # the session may have moved on since
            raise ValueError("the hook no longer waits")
        try:
            return Collector(self._places, Event(record), context, self._send, self._ask).run()
        except LeftToHookError as error:
            raise ValueError(str(error)) from None

    def _send(self, records: list[Json]) -> None:
        try:
            anyio.from_thread.run(self._writer.commit, records)
        except OSError as error:  # the hook can wait longer, and has the spool
            raise LeftToHookError(str(error)) from None

    def _ask(self, request: Json, timeout: float) -> Json:
        return anyio.from_thread.run(self._answer, request)
