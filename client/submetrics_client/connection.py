"""One request to the daemon, and its reply."""

from __future__ import annotations

import os
import time

from .bare_json import line_of, object_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PROTOCOL = 1
MAX_SOCKET_PATH = 103  # bytes, on macOS; Linux allows four more


def socket_of(log: str) -> str:
    """It lies beside the log, so a hook can only reach the daemon for its own."""
    return f"{log}.d/daemon.sock"


def ask(log: str, request: dict[str, Any], timeout: float) -> dict[str, Any]:
    """The daemon's reply; empty when none came within `timeout` seconds."""
    if not os.path.exists(socket_of(log)):
        return {}
    import _socket  # `socket` only wraps it, and importing that would take a fifth of the hook's time

    deadline = time.monotonic() + timeout
    reply = b""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(max(timeout, 0.001))
        reach(socket_of(log), connection.connect)
        connection.sendall(line_of({"v": PROTOCOL, **request}))
        while not reply.endswith(b"\n") and (left := deadline - time.monotonic()) > 0:
            connection.settimeout(left)
            if not (received := connection.recv(1 << 16)):
                break
            reply += received
    except OSError:
        return {}
    finally:
        connection.close()
    return object_in(reply)


def reach(path: str, bind_or_connect: Callable[[str], None]) -> None:
    """Use a socket path of any length: a long one is given relative to its folder. Not for threads."""
    if len(os.fsencode(path)) <= MAX_SOCKET_PATH:
        bind_or_connect(path)
        return
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(os.path.dirname(path))
        bind_or_connect(os.path.basename(path))
    finally:
        os.fchdir(here)
        os.close(here)
