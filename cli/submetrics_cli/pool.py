"""Running backfill's jobs, with a process for each core."""

import os
import signal
import threading
from collections.abc import Iterator
from functools import partial

from submetrics_collector.backfill.jobs import Job, Result, run, shared_project
from submetrics_collector.context import Context

from .garbage import collect_garbage_rarely

WORTH_A_PROCESS_BYTES = 20_000_000


def results_of(jobs: list[Job], context: Context, processes: int | None = None) -> Iterator[Result]:
    """In the order of the jobs, so that the log is the same however many processes there are."""
    shared_project.cache_clear()
    processes = processes or min(os.cpu_count() or 1, sum(job.size for job in jobs) // WORTH_A_PROCESS_BYTES)
    if processes < 2:
        yield from map(partial(run, context), jobs)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(processes, get_context("spawn"), _end_with_parent)  # a bare fork can crash on macOS
    try:
        yield from pool.map(partial(run, context), jobs, chunksize=1 + len(jobs) // (processes * 50))
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    import multiprocessing

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_rarely()
    threading.Thread(target=watch, daemon=True).start()
