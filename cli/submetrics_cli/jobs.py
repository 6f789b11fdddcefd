"""Reading the transcripts of many sessions, with a process for each core."""

import os
import signal
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from submetrics_client import values
from submetrics_client.claude.endings import record_if_ended
from submetrics_client.claude.session import Session

Record = dict[str, Any]
WORTH_A_PROCESS_BYTES = 20_000_000
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class Job(NamedTuple):
    session: str
    path: str | None
    transcripts: dict[str, str]
    size: int
    over_before: float


@dataclass
class Result:
    records: list[Record] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    unrecognised: list[str] = field(default_factory=list)
    running: int = 0


def results_of(jobs: list[Job], processes: int | None = None) -> Iterator[Result]:
    """In the order of the jobs, so that the log is the same however many processes there are."""
    processes = processes or min(os.cpu_count() or 1, sum(job.size for job in jobs) // WORTH_A_PROCESS_BYTES)
    if processes < 2:
        yield from map(_run, jobs)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        yield from pool.map(_run, jobs, chunksize=1 + len(jobs) // (processes * 50))
    finally:
        pool.shutdown(cancel_futures=True)


def parse(data: bytes) -> Record:
    """Like the hook's parser, only quicker. That one is more forgiving, so it gets the rows that this refuses."""
    try:
        return _decode(data)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return values.parse(data)


def _run(job: Job) -> Result:
    session, result = Session(job.session, job.path, parse=parse), Result()
    for agent_id, path in job.transcripts.items():
        try:
            os.stat(path)  # the reader takes a dangling link for a transcript that is yet to be written
            agent = session.agent(agent_id, path)
            record = record_if_ended(session, agent, job.over_before)
        except OSError as error:
            result.unreadable.append(f"{path}: {error.strerror}")
            continue
        if agent.is_unrecognised:
            result.unrecognised.append(path)
        if agent.totals.time.started is not None or agent.totals.requests:
            result.records += [record] if record else []
            result.running += not record
    return result
