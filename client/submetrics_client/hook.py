"""The hook: one event in, records out. Only a budget that the user set may make it speak."""

from __future__ import annotations

import os
import signal
import sys
import time

from . import connection, owners, spool, troubles, values
from .claude.event import AGENT_TOOLS, Event
from .claude.session import Session
from .delivery import deliver
from .places import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .values import Json

PATIENCE_S = 2.0  # for the daemon, the lock and a sweep together
SESSION_END_PATIENCE_S = 1.0  # Claude Code kills that hook after 1.5 s
VERDICT_WAIT_S = 1.0  # then the work goes on unchecked
LIMIT_S = 5  # for what has no timeout of its own, such as a read from a hung disk


class OverdueError(BaseException):
    """Not an `Exception`, so that nothing on the way up takes it for its own."""


def main() -> None:
    places = Places()
    try:
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(LIMIT_S)
        event = Event(sys.stdin.buffer.read())
        try:
            Hook(places, event).run()
        finally:
            for fault in event.faults:
                troubles.note(places, fault)
    except (Exception, OverdueError) as error:
        troubles.note(places, f"the hook stopped early: {type(error).__name__}: {error}")
    finally:
        os._exit(0)  # every file is closed, and tidying the interpreter would take a tenth of our time


def _give_up(*_: object) -> None:
    signal.alarm(1)  # noting the trouble may hang too
    raise OverdueError(f"not done after {LIMIT_S} s")


class Hook:
    def __init__(self, places: Places, event: Event) -> None:
        self.places = places
        self.event = event
        self.session = Session(event.session_id, event.transcript_path, places.session(event.session_id), event.cwd)
        self.deadline = time.monotonic() + (SESSION_END_PATIENCE_S if event.name == "SessionEnd" else PATIENCE_S)
        self.has_sent = False

    def run(self) -> None:
        handlers = {
            "SessionStart": self.start_session,
            "PreToolUse": self.check_budget,
            "SubagentStop": self.log_ending,
            "PostToolUse": self.log_ending,
            "PostToolUseFailure": self.log_ending,
            "Stop": self.end_turn,
            "SessionEnd": self.end_session,
        }
        if self.event.name not in handlers:
            self.event.faults = self.event.faults or [f"unknown event: {self.event.name}"]
            return
        handlers[self.event.name]()
        # Any commit takes the spool along. A tool that is about to run should not wait for one.
        if not self.has_sent and self.event.name != "PreToolUse" and spool.waiting(self.places):
            self.deadline = min(self.deadline, time.monotonic() + 0.3)
            self.send([])

    def send(self, records: list[Json]) -> None:
        self.has_sent = True
        deliver(self.places, records, self.deadline)

    def claim(self, *, is_start: bool = False) -> None:
        if not self.session.path:
            return
        try:
            if owners.claim(self.places, self.session, is_start=is_start):
                connection.ask(self.places, {"op": "watch"}, 0.1)
        except OSError as error:
            self.event.faults.append(f"could not note the open session: {error}")

    def start_session(self) -> None:
        from .checkpoint import Checkpoint
        from .recovery import recover

        is_start = self.event.cause != "compact"
        if is_start:  # before the claim, which would hide that a resumed session had been killed
            try:
                recover(self.places, self.send, self.deadline)
            except OSError as error:
                self.event.faults.append(f"could not close an earlier session: {error}")
        self.claim(is_start=is_start)
        if self.event.cause in ("startup", "clear", "fork") and not self.session.transcripts():
            checkpoint = Checkpoint.load(self.places, self.session.id)
            checkpoint.catch_up_with(self.places.log, skip=True)
            checkpoint.save()

    def check_budget(self) -> None:
        self.claim()
        if not os.path.exists(self.places.socket):
            return
        from .claude.dispatch import answer_to, work_of

        if work := work_of(self.session, self.event):
            reply = connection.ask(self.places, {"op": "admit", "session": self.session.id, **work}, VERDICT_WAIT_S)
            if answer := answer_to(reply):
                os.write(sys.stdout.fileno(), values.encode(answer) + b"\n")

    def log_ending(self) -> None:
        from . import endings

        self.claim()
        if self.event.name == "SubagentStop":
            records = endings.stopped(self.session, self.event)
        elif self.event.tool_name not in AGENT_TOOLS:
            self.event.faults.append(f"unknown tool: {self.event.tool_name}")
            return
        elif self.event.name == "PostToolUse":
            records = endings.returned(self.session, self.event)
        else:
            records = endings.failed(self.session, self.event)
        if records:
            self.send(records)

    def end_turn(self) -> None:
        self.claim()
        if self.session.folder and os.path.isdir(self.session.folder):
            from .sweep import sweep

            sweep(self.places, self.session, self.send, self.deadline, running=self.event.running)

    def end_session(self) -> None:
        from .recovery import close

        if self.event.cause in ("clear", "resume"):
            self.end_turn()
            owners.leave(self.places, self.session)
            return
        owners.release(self.places, self.session)
        close(self.places, owners.Owners(self.places.session(self.session.id)), self.send, self.deadline)
