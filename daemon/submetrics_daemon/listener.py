"""The socket, and the lock that keeps a second daemon off it."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from submetrics_client import connection
from submetrics_collector import files
from submetrics_collector.log.places import Places
from submetrics_ledger import config


class AlreadyRunningError(Exception):
    pass


def inode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


@contextmanager
def listening(places: Places) -> Iterator[socket.socket]:
    with open(places.daemon_lock, "ab", opener=files.open_private) as lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AlreadyRunningError(f"a daemon is already running for {places.log}") from None
        os.chmod(places.state, 0o700)
        files.remove(places.config_link)
        with suppress(OSError):  # some file systems have no links
            os.symlink(config.path(), places.config_link)
        files.remove(connection.socket_of(places.log))  # the lock is ours, so any socket is stale
        connection.reach(connection.socket_of(places.log), listener.bind)
        listener.listen(socket.SOMAXCONN)
        os.chmod(connection.socket_of(places.log), 0o600)
        ours = inode_of(connection.socket_of(places.log))
        try:
            yield listener
        finally:
            if inode_of(connection.socket_of(places.log)) == ours:
                files.remove(connection.socket_of(places.log))


def tell_systemd_ready() -> None:
    """`systemctl start` returns only after this, as the unit has `Type=notify`."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, suppress(OSError):
            manager.sendto(b"READY=1", "\0" + address[1:] if address.startswith("@") else address)
