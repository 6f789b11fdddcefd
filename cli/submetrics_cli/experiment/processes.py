"""Starting a run's commands, and ending all that they started."""

import os
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from threading import Event

import psutil

from . import git

MARK = "SUBMETRICS_RUN"  # in the environment of all that a run starts, even if it leaves its parent
OF_AN_OUTER_SESSION = ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "OLDPWD")
POLL_S, GRACE_S = 0.2, 5


class Cut(Enum):
    INTERRUPT = auto()
    TIMEOUT = auto()
    CAP = auto()


@contextmanager
def interrupts() -> Iterator[Event]:
    """Ctrl-C only sets the event, so that what was spent still reaches the log."""
    event = Event()
    usual = {
        each: signal.signal(each, lambda *_: event.set()) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield event
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


class Processes:
    """Those of one run."""

    def __init__(self, cwd: Path, variables: Mapping[str, str], timeout_s: float, interrupt: Event) -> None:
        self._cwd, self._variables, self._timeout_s, self._interrupt = cwd, variables, timeout_s, interrupt
        self._mark = uuid.uuid4().hex
        self._started: set[psutil.Process] = set()

    def run(
        self,
        command: Sequence[str],
        output: Path,
        errors: Path | None = None,
        given: Path | None = None,
        variables: Mapping[str, str] = {},
        is_at_cap: Callable[[], bool] = lambda: False,
    ) -> int | Cut:
        """Return its exit code, or why it was ended."""
        if self._interrupt.is_set():
            return Cut.INTERRUPT
        inherited = {name: value for name, value in git.environment().items() if name not in OF_AN_OUTER_SESSION}
        with (
            open(given or os.devnull, "rb") as stdin,
            output.open("ab") as stdout,
            (errors or output).open("ab") as stderr,
        ):
            process = subprocess.Popen(
                command,
                cwd=self._cwd,
                env={**inherited, **self._variables, **variables, "PWD": str(self._cwd), MARK: self._mark},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self._started.add(own := psutil.Process(process.pid))
        deadline = time.monotonic() + self._timeout_s
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(POLL_S)
            with suppress(psutil.Error):
                self._started.update(own.children(recursive=True))
            reasons = {
                Cut.INTERRUPT: self._interrupt.is_set(),
                Cut.TIMEOUT: time.monotonic() > deadline,
                Cut.CAP: is_at_cap(),
            }
            if cut := next((cut for cut, holds in reasons.items() if holds), None):
                self.end()
                process.wait()
                return cut

    def end(self) -> None:
        """Claude Code gets time to write its total."""
        for number, wait_s in ((signal.SIGTERM, GRACE_S), (signal.SIGKILL, 1)):
            marked = (
                each
                for each in psutil.process_iter(["environ"])
                if (each.info["environ"] or {}).get(MARK) == self._mark
            )
            running = list(filter(_is_running, {*self._started, *marked}))
            for process in running:
                with suppress(psutil.Error):
                    process.send_signal(number)
            deadline = time.monotonic() + wait_s
            while any(map(_is_running, running)) and time.monotonic() < deadline:
                time.sleep(0.02)


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
