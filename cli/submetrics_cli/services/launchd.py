"""Agents for the user's launchd, on macOS."""

import os
import plistlib
import shlex
import subprocess
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from submetrics_client import connection
from submetrics_client.environment import default_log
from submetrics_collector import files
from submetrics_ledger.errors import UserError

from ..installation import program
from .job import Job

NOT_LOADED, STILL_STOPPING, TOO_SOON, NO_DOMAIN = (3, 113), 36, 5, 125  # launchctl's exit codes
PATIENCE_S = 20
DAEMON = {
    "KeepAlive": {"SuccessfulExit": False},
    "ProcessType": "Interactive",  # the default is throttled, and a budget's check has one second
    "ThrottleInterval": 2,
}
SHIP = {"StartInterval": 3600, "ProcessType": "Background"}
Done = subprocess.CompletedProcess[bytes]


class Launchd:
    title = "launchd"

    def is_available(self) -> bool:
        return True

    def paths_of(self, job: Job) -> list[Path]:
        return [Path.home() / "Library/LaunchAgents" / f"{job.name}.plist"]

    def definition(self, job: Job, arguments: list[str], variables: dict[str, str]) -> list[bytes]:
        agent = {
            "Label": job.name,
            "ProgramArguments": [*program(), *arguments],
            "EnvironmentVariables": {"HOME": str(Path.home()), **variables},
            "StandardErrorPath": str(_messages(job)),
            "RunAtLoad": True,
            "Umask": 0o077,
        }
        try:
            return [plistlib.dumps(agent | (SHIP if job.is_ship else DAEMON))]
        except ValueError as error:
            raise UserError(f"launchd cannot be given these paths and settings: {error}") from None

    def variables_in(self, path: Path) -> dict[str, str]:
        try:
            return dict(plistlib.loads(path.read_bytes()).get("EnvironmentVariables", {}))
        except (ValueError, ExpatError):  # it is written again
            return {}

    def is_running(self, job: Job) -> bool:
        return any(not _run("print", f"{domain}/{job.name}").returncode for domain in _domains())

    is_enabled = is_running  # an agent that is loaded starts at each login

    def start(self, job: Job) -> None:
        [path] = self.paths_of(job)
        files.make_folder(str(_messages(job).parent))
        self._stop(job)  # only loading reads a changed file
        for domain in _domains():
            if (done := _run("enable", f"{domain}/{job.name}")).returncode != NO_DOMAIN:
                done = _patiently("bootstrap", domain, str(path))
            if done.returncode != NO_DOMAIN:
                break
        _check(done)
        if not job.is_ship:
            self._wait_for_daemon(job, self.variables_in(path))

    def announce(self, job: Job) -> str:
        self.start(job)
        return (
            "It sends the log now, and what is new every hour."
            if job.is_ship
            else "The daemon runs, and starts at each login."
        )

    def remove(self, jobs: list[Job]) -> list[str]:
        failures = []
        for job in jobs:
            try:
                self._stop(job)
            except UserError as error:
                failures.append(str(error))
            for path in (*self.paths_of(job), _messages(job)):
                path.unlink(missing_ok=True)
        return failures

    def messages_of(self, job: Job) -> str:
        return f"cat {shlex.quote(str(_messages(job)))}"

    def _stop(self, job: Job) -> None:
        for domain in _domains():
            if (done := _patiently("bootout", f"{domain}/{job.name}")).returncode not in (*NOT_LOADED, NO_DOMAIN):
                _check(done)

    def _wait_for_daemon(self, job: Job, variables: dict[str, str]) -> None:
        """launchd has no word for being ready."""
        folder = variables.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        log, deadline = variables.get("SUBMETRICS_LOG") or default_log(folder), time.monotonic() + PATIENCE_S
        while not connection.ask(log, {"op": "ping"}, 1):
            if time.monotonic() > deadline:
                raise UserError(f"the daemon does not answer. For its messages: {self.messages_of(job)}")
            time.sleep(0.1)


def _domains() -> list[str]:
    """Over SSH there is only the second."""
    return [f"{name}/{os.getuid()}" for name in ("gui", "user")]


def _messages(job: Job) -> Path:
    return Path.home() / "Library/Logs/submetrics" / f"{job.name}.log"


def _run(*arguments: str) -> Done:
    return subprocess.run(["launchctl", *arguments], capture_output=True, check=False)


def _patiently(*arguments: str) -> Done:
    deadline = time.monotonic() + PATIENCE_S
    while (done := _run(*arguments)).returncode in (STILL_STOPPING, TOO_SOON) and time.monotonic() < deadline:
        time.sleep(0.3)
    return done


def _check(done: Done) -> None:
    if done.returncode:
        raise UserError(f"`{shlex.join(done.args)}` said: {os.fsdecode(done.stderr).strip() or done.returncode}")
