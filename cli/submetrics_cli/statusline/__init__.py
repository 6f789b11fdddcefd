"""`submetrics statusline`. It must be as quick as the hook, so it follows the client's rules for imports."""

import gc
import os
import signal
import sys

from submetrics_collector import values

LIMIT_S = 5


def main() -> None:
    gc.disable()
    signal.alarm(LIMIT_S)
    try:
        from .line import line_for

        status = {} if sys.stdin.isatty() else values.parse(sys.stdin.buffer.read())
        line = line_for(status) if status else "submetrics: Claude Code's status is expected on standard input"
    except Exception as error:  # a status line has no room for a traceback
        line = f"submetrics: no figures ({type(error).__name__}). Try `submetrics doctor`"
    try:
        os.write(1, "".join(filter(str.isprintable, line)).encode() + b"\n")
    finally:
        os._exit(0)
