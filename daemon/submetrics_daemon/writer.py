"""The one writer: it commits whatever is waiting as a batch, and answers once that is on disk."""

import logging
import math
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio
import msgspec

from submetrics_collector.log.commit import commit
from submetrics_collector.log.places import Places

LOCK_WAIT_S = 0.5  # less than a hook waits for us

logger = logging.getLogger(__name__)


@dataclass
class Job:
    records: list[dict[str, Any]]
    done: anyio.Event = field(default_factory=anyio.Event)
    written: int = 0
    error: str | None = None


class Writer:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.written = 0
        self._submit, self._jobs = anyio.create_memory_object_stream[Job](math.inf)  # one for each connection

    async def commit(self, records: list[dict[str, Any]]) -> int:
        """Return how many lines the records added, or raise `OSError`."""
        job = Job(records)
        self._submit.send_nowait(job)
        await job.done.wait()
        if job.error:
            raise OSError(job.error)
        return job.written

    async def run(self) -> None:
        async for first in self._jobs:
            waiting = self._jobs.statistics().current_buffer_used
            batch = [first, *(self._jobs.receive_nowait() for _ in range(waiting))]
            await self._commit_batch(batch)
            for job in batch:
                job.done.set()

    async def _commit_batch(self, batch: list[Job]) -> None:
        records = [record for job in batch for record in job.records]
        deadline = time.monotonic() + LOCK_WAIT_S
        try:
            lines = await anyio.to_thread.run_sync(
                partial(commit, self.places, records, deadline, encode=msgspec.json.encode, sync=True)
            )
        except Exception as error:  # whatever a record holds, the writer must go on
            logger.warning("could not commit: %s", error, exc_info=not isinstance(error, OSError))
            for job in batch:
                job.error = str(error)
            return
        owners = (job for job in batch for _ in job.records)
        for job, line in zip(owners, lines, strict=True):
            job.written += line is not None
        self.written += sum(job.written for job in batch)
