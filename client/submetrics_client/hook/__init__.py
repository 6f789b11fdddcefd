"""The hook: take an event, get its records, deliver them. Only a budget that the user set may make it speak."""

from __future__ import annotations

import os
import signal
import sys

from ..claude.event import Event
from ..log import troubles
from ..log.places import Places
from .handlers import Hook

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
