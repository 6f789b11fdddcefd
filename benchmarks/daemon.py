"""The daemon's memory, its idleness, and its work under load."""

import itertools
import multiprocessing
import time

from submetrics_client import connection
from submetrics_collector.log.checkpoint import Checkpoint
from submetrics_made_up.session import MadeUpAgent, usage
from submetrics_made_up.stage import Stage

from .measure import Timer, cpu_seconds, medians, report, resident_mb, scratch
from .samples import lines, opened

LOAD_S = 20


def commit(stage: Stage, count: int, seed: int) -> None:
    for session, records in itertools.groupby(lines(count, seed), lambda line: line["session"]):
        checkpoint = Checkpoint.load(stage.places, session)  # as the hook does when a session starts
        checkpoint.catch_up_with(stage.places.log, skip=True)
        checkpoint.save()
        assert connection.ask(stage.places.log, {"op": "commit", "records": list(records)}, 30)["written"]


def many_records() -> None:
    with scratch() as stage, stage.daemon() as daemon:
        commit(stage, 20_000, 1)
        early = resident_mb(daemon.pid)
        commit(stage, 80_000, 2)
        report("memory after 100,000 records", resident_mb(daemon.pid), "MB", 60)
        report("its growth since 20,000", resident_mb(daemon.pid) - early, "MB", 1)
        busy = cpu_seconds(daemon.pid)
        time.sleep(5)
        report("processor time in 5 s with no session open", cpu_seconds(daemon.pid) - busy, "s", 0)


def commit_timer(stage: Stage) -> Timer:
    records = (line | {"session": "committing"} for line in lines(100_000))

    def timer() -> float:
        time.sleep(0.013)  # so that the commits fall on every phase of the daemon's rounds
        request, start = {"op": "commit", "records": [next(records)]}, time.perf_counter()
        assert connection.ask(stage.places.log, request, 30)["written"]
        return time.perf_counter() - start

    return timer


def add_rows(agents: list[MadeUpAgent]) -> None:
    """Runs in a process of its own, so that it does not hold up the timing."""
    start = time.monotonic()
    for tick, agent in enumerate(itertools.cycle(agents)):
        time.sleep(max(0, start + tick / len(agents) - time.monotonic()))
        agent.respond(usage(), "tool_use")


def many_running() -> None:
    with scratch() as busy, scratch() as idle, busy.daemon() as daemon, idle.daemon():
        sessions = [opened(busy, f"s{number}") for number in range(4)]
        agents = [sessions[number % 4].start(f"a{number}", "[review] read") for number in range(200)]
        load = multiprocessing.Process(target=add_rows, args=(agents,))
        load.start()
        try:
            time.sleep(3)
            before = cpu_seconds(daemon.pid)
            time.sleep(LOAD_S)
            share = (cpu_seconds(daemon.pid) - before) / LOAD_S
            loaded, quiet = medians(commit_timer(busy), commit_timer(idle), rounds=400)
            shown = connection.ask(busy.places.log, {"op": "top"}, 30)["sessions"]
            assert sum(session["requests"] for session in shown) > len(agents) * LOAD_S
        finally:
            load.kill()
        report("processor share with 200 subagents, each adding a request a second", share * 100, "%", 10)
        report("memory under that load", resident_mb(daemon.pid), "MB", 100)
        report("a commit under that load / one to an idle daemon", loaded / quiet, "×", 1.2)


def main() -> None:
    many_records()
    many_running()
