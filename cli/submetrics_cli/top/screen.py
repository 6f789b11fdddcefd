"""The live screen."""

import os
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import RenderableType
from rich.live import Live
from rich.text import Text

from submetrics_collector.log.places import Places
from submetrics_ledger.errors import UserError

from ..terminal import console, printable
from . import source, view

REFRESH_S = 0.5


def run(places: Places, scope: str) -> None:
    terminal = console()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the terminal is put back
    with suppress(KeyboardInterrupt), _keys() as wait, Live(console=terminal, screen=True, auto_refresh=False) as live:
        while True:
            live.update(_frame(places, scope, terminal.height), refresh=True)
            if b"q" in wait().lower():
                return


def _frame(places: Places, scope: str, height: int) -> RenderableType:
    try:
        return view.draw(source.picture(places), scope, height)
    except UserError as error:  # never the last picture, whose figures would look current
        return Text.assemble(printable(str(error)), ("\n\nWaiting for it. q quits.", "dim"))


@contextmanager
def _keys() -> Iterator[Callable[[], bytes]]:
    """Yields a function that waits until the next frame, and returns what was typed."""
    if not sys.stdin.isatty():
        yield _sleep
        return
    saved = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield lambda: (os.read(0, 64) or b"q") if select.select([0], [], [], REFRESH_S)[0] else b""
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)


def _sleep() -> bytes:
    time.sleep(REFRESH_S)
    return b""
