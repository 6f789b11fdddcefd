"""Where the log is, and what lies beside it."""

from __future__ import annotations

import os
import zlib

from ..claude.session import claude_folder


class Places:
    """Everything follows the log, so a hook and a daemon either share all of it or never meet."""

    def __init__(self, log: str | None = None) -> None:
        log = log or os.environ.get("SUBMETRICS_LOG") or f"{claude_folder()}/subagent-metrics.jsonl"
        self.log = os.path.abspath(os.path.expanduser(log))
        self.lock = f"{self.log}.lock"
        # Others may reach the file of a link by its own name, and take the lock that is beside that.
        self.locks = [self.lock, *([f"{os.path.realpath(self.log)}.lock"] if os.path.islink(self.log) else [])]
        self.state = f"{self.log}.d"
        self.socket = f"{self.state}/daemon.sock"
        self.daemon_lock = f"{self.state}/daemon.lock"
        self.sessions = f"{self.state}/sessions"
        self.spool = f"{self.state}/spool"
        self.seal = f"{self.state}/seal"
        self.torn = f"{self.state}/torn.txt"
        self.troubles = f"{self.state}/troubles.txt"

    def session(self, session_id: str) -> str:
        """The folder for one session's state."""
        is_plain = session_id.isascii() and session_id.replace("-", "").isalnum() and len(session_id) < 100
        name = session_id if is_plain else f"_{zlib.crc32(session_id.encode()):08x}"
        return f"{self.sessions}/{name}"

    def checkpoint(self, session_id: str) -> str:
        return f"{self.session(session_id)}/checkpoint"
