"""The demo: play a week, then run the real reports on it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from submetrics_ledger.words import counted
from submetrics_made_up.stage import Stage

from ..terminal import console
from .experiment import show_experiment
from .week import Week

REPORTS = ("summary", "why review", "skill review -n 3", "session last", "compare before.jsonl after.jsonl")
COMMAND = (sys.executable, "-P", "-m", "submetrics_cli")
LOOKS = ("TERM", "COLORTERM", "COLUMNS", "NO_COLOR", "TZ", "LANG")


def show() -> tuple[bytes, bytes]:
    """Return the log and the main log that the week gave."""
    terminal = console()
    with tempfile.TemporaryDirectory(prefix="submetrics-") as home:
        stage = Stage(Path(home))
        with stage.daemon():
            terminal.print("Playing a made-up week through the real hook and daemon, in a scratch home.")
            Week(stage).play()
            terminal.print(f"The daemon wrote {counted(stage.ping()['written'], 'line')}.")
        environment = stage.environment | {name: os.environ[name] for name in LOOKS if name in os.environ}
        for name, edge in (("before", "--until"), ("after", "--since")):  # the skill was rewritten in between
            with Path(home, f"{name}.jsonl").open("wb") as export:
                arguments = ["export", "--skill", "review", edge, "84h"]
                subprocess.run([*COMMAND, *arguments], env=environment, stdout=export, check=True)
        for report in REPORTS:
            terminal.print(f"\n$ submetrics {report}\n", style="bold green")
            subprocess.run([*COMMAND, *report.split()], env=environment, cwd=home, check=True)
        terminal.print("\n$ submetrics try review --check ./grade.sh --subagent-model haiku\n", style="bold green")
        show_experiment(*(f"{home}/{name}.jsonl" for name in ("before", "after")))
        return stage.log.read_bytes(), Path(stage.places.main.log).read_bytes()
