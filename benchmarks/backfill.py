"""Backfill beside `ccusage`, on the same transcripts."""

import os
import shutil
import time
from functools import partial
from pathlib import Path

from submetrics_made_up.session import MadeUpSession, usage
from submetrics_made_up.stage import Stage

from .measure import ROOT, SUBMETRICS, medians, peak_mb, report, scratch, timed
from .samples import subagent, turn

BACKFILL = [SUBMETRICS, "backfill"]
CCUSAGE = ROOT / ".tools/node_modules/.bin/ccusage"


def fill(stage: Stage, megabytes: int) -> None:
    """Each session has 2.5 MB in its main transcript, and as much in five subagents."""
    for number in range(megabytes // 5):
        session = MadeUpSession(stage.claude_folder, f"s{number}")
        main = session.main(version="2.1.358")
        for _ in range(50):
            turn(main)
        for each in range(5):
            subagent(session, f"a{number}-{each}", 50, 500_000)


def afresh(stage: Stage) -> float:
    for log in (stage.log, Path(stage.places.main.log)):
        log.unlink(missing_ok=True)
    return timed(stage, BACKFILL)


def cut_off(stage: Stage, count: int) -> None:
    """In one project, each in a session of its own."""
    for number in range(count):
        MadeUpSession(stage.claude_folder, f"s{number}").start(f"a{number}", "[x] y").work([usage()])
    for path in stage.claude_folder.rglob("*"):
        os.utime(path, (0, time.time() - 86_400))


def growth() -> None:
    with scratch() as few, scratch() as many:
        cut_off(few, 200)
        cut_off(many, 2000)
        tenth, whole = medians(partial(afresh, few), partial(afresh, many), rounds=3)
        assert many.log.read_bytes().count(b"\n") == 2000
    report("2,000 cut-off subagents in one project / 200", whole / tenth, "×", 10)


def main() -> None:
    growth()
    with scratch() as small, scratch() as large:
        fill(small, 250)
        fill(large, 1000)
        report("peak memory for 1 GB", peak_mb(large, BACKFILL), "MB", 150)
        assert large.log.read_bytes().count(b"\n") == 1000
        timers = [partial(afresh, small), partial(afresh, large)]
        if CCUSAGE.exists() and (node := shutil.which("node")):
            large.environment["PATH"] += os.pathsep + str(Path(node).parent)
            timers.append(partial(timed, large, [str(CCUSAGE), "daily", "--offline", "--json"]))
            report("peak memory of ccusage", peak_mb(large, [str(CCUSAGE), "daily", "--offline", "--json"]), "MB")
        quarter, whole, *rival = medians(*timers, rounds=3)
    report("1 GB", whole, "s")
    report("1 GB / 250 MB", whole / quarter, "×", 4.4)
    if rival:
        report("ccusage", rival[0], "s")
        report("1 GB / ccusage on the same files", whole / rival[0], "×", 1.5)
    else:
        print("ccusage was not measured: it needs npm")
