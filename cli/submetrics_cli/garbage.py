"""How Python's garbage collector runs in a command and in its workers."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Looking for cycles as often as usual, and at the exit, takes a sixth of a command's time."""
    gc.set_threshold(20_000, 20, 100)
    atexit.register(gc.freeze)
