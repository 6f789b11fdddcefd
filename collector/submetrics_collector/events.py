"""What the collector does for each kind of event. Each handler imports what it alone needs."""

from __future__ import annotations

import os
import time

from . import files
from .claude.layout import SessionFiles
from .log import spool, troubles
from .sessions import owners

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .claude.event import Event
    from .context import Context
    from .log.places import Places
    from .sessions.sweep import Send
    from .values import Json

    Ask = Callable[[Json, float], Json]  # a request to the daemon and its timeout. The reply is empty if none came

RECOVERY_S = 1.0  # the user is waiting to start
READING_S = 4.0  # for the subagent that an event names


class Collector:
    def __init__(self, places: Places, event: Event, context: Context, send: Send, ask: Ask) -> None:
        self.places = places
        self.event = event
        self.context = context
        self.files = SessionFiles(event.session_id, event.transcript_path, event.cwd)
        self._send = send
        self._ask = ask
        self._has_sent = False

    def run(self) -> Json:
        """Return what the hook is to print."""
        handlers = {
            "session starts": self.start_session,
            "work goes on": self.claim,
            "subagent ends": self.log_subagent,
            "turn ends": self.end_turn,
            "session is left": self.leave_session,
            "session ends": self.end_session,
        }
        try:
            if self.event.kind:
                handlers[self.event.kind]()
        except OSError as error:
            self.files.note_fault(self.places.log, error)
        for fault in self.event.faults:
            troubles.note(self.places, fault)
        troubles.note_faults(self.places, self.files.faults)
        # Any commit takes the spool along. A tool that is about to run should not wait for one.
        if not self._has_sent and self.event.kind not in (None, "work goes on") and spool.waiting(self.places):
            self.send([])
        if self.event.kind and (self.event.budget_config or self.event.kind == "work goes on"):
            from .budget import answer

            return answer(self.places, self.files, self.event, self.context, self._ask)
        return {}

    def send(self, records: list[Json]) -> None:
        self._has_sent = True
        self._send(records)

    def claim(self, *, is_start: bool = False) -> None:
        try:
            if self.files.path and owners.claim(self.places, self.files, self.context, is_start=is_start):
                self._ask({"op": "watch"}, 0.1)
        except OSError as error:
            self.event.faults.append(f"could not note the open session: {error}")

    def start_session(self) -> None:
        from .log.checkpoint import Checkpoint
        from .sessions.recovery import recover

        if self.event.opens_session:  # before the claim, which would hide that a resumed session had been killed
            try:
                deadline = min(self.context.deadline, time.monotonic() + RECOVERY_S)
                recover(self.places, self.context.but(deadline=deadline), self.send)
            except OSError as error:
                self.event.faults.append(f"could not close an earlier session: {error}")
        self.claim(is_start=self.event.opens_session)
        if self.event.is_new_session and not self.files.transcripts() and not os.path.exists(self.files.path or ""):
            for places in (self.places, self.places.main):
                checkpoint = Checkpoint.load(places, self.files.id)
                checkpoint.catch_up_with(places.log, skip=True)
                checkpoint.save()

    def log_subagent(self) -> None:
        from .claude.endings import call_ended_by
        from .claude.session import Session
        from .sessions.homes import records_of

        self.claim()
        context = self.context.but(deadline=time.monotonic() + READING_S)
        if call := call_ended_by(Session(self.files, context, self.places.session(self.files.id)), self.event):
            self.send(records_of(call, self.places))

    def end_turn(self) -> None:
        from .sessions.sweep import sweep

        self.claim()
        sweep(self.places, self.files, self.context, self.send, running=self.event.running)
        self.collect_totals()

    def leave_session(self) -> None:
        size = files.stat(self.files.path or "").size
        self.end_turn()
        owners.leave(self.places, self.files.id, self.context, size)

    def end_session(self) -> None:
        from .sessions.recovery import close

        owners.release(self.places, self.files, self.context)
        close(self.places, owners.Owners(self.places.session(self.files.id), self.context), self.context, self.send)
        self.collect_totals()

    def collect_totals(self) -> None:
        if files.names(self.places.left):
            from .sessions.recovery import collect_totals

            collect_totals(self.places, self.context, self.send)
