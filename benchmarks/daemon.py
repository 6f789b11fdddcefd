"""The daemon's memory and idleness."""

import itertools
import time

from submetrics_cli.demo.stage import Stage
from submetrics_client import connection
from submetrics_client.checkpoint import Checkpoint

from .measure import cpu_seconds, report, resident_mb, scratch
from .samples import lines


def commit(stage: Stage, count: int, seed: int) -> None:
    for session, records in itertools.groupby(lines(count, seed), lambda line: line["session"]):
        checkpoint = Checkpoint.load(stage.places, session)  # as the hook does when a session starts
        checkpoint.catch_up_with(stage.places.log, skip=True)
        checkpoint.save()
        assert connection.ask(stage.places, {"op": "commit", "records": list(records)}, 30)["written"]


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


def main() -> None:
    many_records()
