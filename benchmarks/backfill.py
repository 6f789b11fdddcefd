"""Backfill beside `ccusage`, on the same transcripts."""

import os
import shutil
from functools import partial
from pathlib import Path

from submetrics_made_up.session import MadeUpSession
from submetrics_made_up.stage import Stage

from .measure import ROOT, SUBMETRICS, medians, peak_mb, report, scratch, timed
from .samples import subagent

BACKFILL = [SUBMETRICS, "backfill"]
CCUSAGE = ROOT / ".tools/node_modules/.bin/ccusage"


def fill(stage: Stage, megabytes: int) -> None:
    for number in range(megabytes * 2):
        subagent(MadeUpSession(stage.claude_folder, f"s{number // 10}"), f"a{number}", 50, 500_000)


def afresh(stage: Stage) -> float:
    stage.log.unlink(missing_ok=True)
    return timed(stage, BACKFILL)


def main() -> None:
    with scratch() as small, scratch() as large:
        fill(small, 250)
        fill(large, 1000)
        report("peak memory for 1 GB", peak_mb(large, BACKFILL), "MB", 150)
        assert large.log.read_bytes().count(b"\n") == 2000
        timers = [partial(afresh, small), partial(afresh, large)]
        if CCUSAGE.exists() and (node := shutil.which("node")):
            large.environment["PATH"] += os.pathsep + str(Path(node).parent)
            timers.append(partial(timed, large, [str(CCUSAGE), "daily", "--offline", "--json"]))
        quarter, whole, *rival = medians(*timers, rounds=3)
    report("1 GB", whole, "s")
    report("1 GB / 250 MB", whole / quarter, "×", 4.4)
    if rival:
        report("1 GB / ccusage on the same files", whole / rival[0], "×", 1.25)
    else:
        print("ccusage was not measured: it needs npm")
