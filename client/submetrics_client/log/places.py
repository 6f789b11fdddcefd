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
        self.state = f"{self.log}.d"
        self.socket = f"{self.state}/daemon.sock"
        self.daemon_lock = f"{self.state}/daemon.lock"
        self.sessions = f"{self.state}/sessions"
        self.spool = f"{self.state}/spool"
        self.torn = f"{self.state}/torn.txt"
        self.troubles = f"{self.state}/troubles.txt"

    def session(self, session_id: str) -> str:
        """The folder for one session's state."""
        is_plain = session_id.isascii() and session_id.replace("-", "").isalnum() and len(session_id) < 100
        name = session_id if is_plain else f"_{zlib.crc32(session_id.encode()):08x}"
        return f"{self.sessions}/{name}"
