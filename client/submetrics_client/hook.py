"""The hook's entry point. Only a budget that the user set may make it speak."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` only wraps it in enums, which are slow to make
import os
import sys
import time

from . import ON_WINDOWS, __version__, connection, environment
from .bare_json import line_of
from .record import record_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIMIT_S = 5  # for what has no timeout of its own, such as a read from a hung disk


class OverdueError(BaseException):
    """Not an `Exception`, so that nothing on the way up takes it for its own."""


def main() -> None:
    log = environment.log_path()
    if sys.platform == "win32":
        _point_to_wsl(log)
        return
    try:
        _signal.signal(_signal.SIGALRM, _give_up)
        _signal.alarm(LIMIT_S)
        if answer := _deliver(log, record_of(sys.stdin.buffer.read())):
            os.write(sys.stdout.fileno(), line_of(answer))
    except (Exception, OverdueError) as error:
        from submetrics_collector.log import troubles
        from submetrics_collector.log.places import Places

        troubles.note(Places(log), f"the hook stopped early: {type(error).__name__}: {error}")
    finally:
        os._exit(0)  # every file is closed, and tidying the interpreter would take a tenth of our time


def _deliver(log: str, record: dict[str, Any]) -> object:
    """Return what to tell Claude Code. If the daemon is slow, the work may be done twice, which is safe."""
    request = {"op": "collect", "version": __version__, "record": record}
    reply = connection.ask(log, request, record["waits_until"] - time.time())
    if reply.get("ok"):
        return reply["answer"]

    from submetrics_collector.direct import collect

    # A daemon that refused the record still applies the budget. One that is silent is not asked again.
    return collect(log, record, lambda request, timeout: reply and connection.ask(log, request, timeout))


def _point_to_wsl(log: str) -> None:
    try:
        os.makedirs(f"{log}.d/told-of-wsl")  # it fails from the second time on
    except OSError:
        return
    sys.stdout.buffer.write(line_of({"systemMessage": ON_WINDOWS}))


def _give_up(*_: object) -> None:
    _signal.alarm(1)  # noting the trouble may hang too
    raise OverdueError(f"not done after {LIMIT_S} s")
