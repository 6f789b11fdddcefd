"""Timing commands side by side, and printing a figure beside its target."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from submetrics_made_up.stage import Stage

ROOT = Path(__file__).parent.parent
PYTHON = "/usr/bin/python3"  # what a plugin usually gets; a version manager's shim would swamp the figures
FLOOR = [PYTHON, "-I", "-S", "-c", "import json, socket"]
HOOK = [PYTHON, "-I", "-S", str(ROOT / "hooks" / "hook.py")]
SUBMETRICS = str(Path(sys.executable).with_name("submetrics"))
# A child's peak memory starts at its parent's, so a small process does the starting.
PEAK = """
import os, sys
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
print(os.wait4(child, 0)[2].ru_maxrss, file=sys.stderr)
"""

Timer = Callable[[], float]


@contextmanager
def scratch() -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="bench-") as home:
        stage = Stage(Path(home))
        stage.hook_command = HOOK
        yield stage


def as_claude_code_runs(stage: Stage, event: str) -> list[str]:
    """The plugin's command for an event, with the shell around it."""
    stage.environment["CLAUDE_PLUGIN_ROOT"] = str(ROOT)
    hooks = json.loads((ROOT / "hooks/hooks.json").read_bytes())["hooks"]
    return ["/bin/sh", "-c", hooks[event][0]["hooks"][0]["command"]]


def timed(stage: Stage, command: Sequence[str], event: dict[str, Any] | None = None) -> float:
    data = json.dumps(event).encode()
    start = time.perf_counter()
    subprocess.run(command, input=data, env=stage.environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def peak_mb(stage: Stage, command: Sequence[str], event: dict[str, Any] | None = None) -> float:
    watched = [PYTHON, "-I", "-S", "-c", PEAK, *command]
    run = subprocess.run(
        watched, input=json.dumps(event).encode(), env=stage.environment, capture_output=True, check=True
    )
    return int(run.stderr.split()[-1]) / 1000


def medians(*timers: Timer, rounds: int) -> list[float]:
    """Take turns, so that a slow moment of the machine hits all alike. The first round only warms up."""
    samples = [[timer() for timer in timers] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def report(work: str, figure: float, unit: str, at_most: float | None = None, at_least: float | None = None) -> None:
    is_met = (at_most is None or figure <= at_most) and (at_least is None or figure >= at_least)
    target = f"at most {at_most}" if at_most is not None else f"at least {at_least}" if at_least is not None else ""
    print(f"{work:64} {figure:8.2f} {unit:3} {target:14} {'' if is_met else 'MISSED'}".rstrip(), flush=True)
