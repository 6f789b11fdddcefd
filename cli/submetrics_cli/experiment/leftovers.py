"""What Claude Code keeps of a run outside the run's folder."""

import os
import shutil
import tempfile
from pathlib import Path

from submetrics_client.environment import config_folder
from submetrics_collector.claude.projects import encoded

BY_SESSION = ("session-env", "file-history", "tasks")  # in the config folder


def collect(run: Path, target: Path, session: str | None = None) -> None:
    """Move the transcripts of all sessions in that folder to `target`, and remove the rest.

    Among the user's own, `backfill` would take them for everyday work in a project that is gone.
    """
    config, of_run = Path(config_folder()), f"*{encoded(run.name)}*"
    # Claude Code names a folder after the project's path, which it cuts short if that is long.
    known = (path.parent for path in config.glob(f"projects/*/{session}.jsonl") if session)
    for folder in {*config.glob(f"projects/{of_run}"), *known}:
        for transcript in folder.glob("*.jsonl"):
            for place in BY_SESSION:
                shutil.rmtree(config / place / transcript.stem, ignore_errors=True)
        for path in list(folder.iterdir() if folder.match(of_run) else folder.glob(f"{session}*")):
            (target / folder.name).mkdir(parents=True, exist_ok=True)
            shutil.move(path, target / folder.name / path.name)
        if not any(folder.iterdir()):
            folder.rmdir()
    for temporary in {os.environ.get("CLAUDE_CODE_TMPDIR") or tempfile.gettempdir(), "/tmp"}:
        for folder in Path(temporary, f"claude-{os.getuid()}").glob(of_run):
            shutil.rmtree(folder, ignore_errors=True)
