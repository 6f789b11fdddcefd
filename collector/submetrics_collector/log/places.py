"""Where the log is, and what lies beside it."""

from __future__ import annotations

import os
import zlib

MAIN_SUFFIX = ".main.jsonl"


def main_log_of(log: str) -> str:
    """The file for the main conversation. It lies beside the log itself, and not beside a link to it."""
    return os.path.splitext(os.path.realpath(log) if os.path.islink(log) else log)[0] + MAIN_SUFFIX


class Places:
    """Everything follows the log, so a hook and a daemon either share all of it or never meet."""

    def __init__(self, log: str) -> None:
        """`log` is an absolute path."""
        self.log = log
        self.lock = f"{self.log}.lock"
        # Others may reach the file of a link by its own name, and take the lock that is beside that.
        self.locks = [self.lock]
        if os.path.islink(self.log):
            self.locks = list(dict.fromkeys(map(os.path.realpath, (self.lock, f"{os.path.realpath(self.log)}.lock"))))
        self.samples = f"{os.path.splitext(self.log)[0]}.limits"  # nothing can rebuild them, so they are no state
        self.state = f"{self.log}.d"
        self.daemon_lock = f"{self.state}/daemon.lock"
        self.config_link = f"{self.state}/config.toml"  # to the daemon's, for hooks/budget.sh
        self.status_card = f"{self.state}/status-card"
        self.sessions = f"{self.state}/sessions"
        self.left = f"{self.state}/left"
        self.torn = f"{self.state}/torn.txt"
        self.troubles = f"{self.state}/troubles.txt"
        self.prefix = ""  # of the names of the state that the two logs do not share

    @property
    def main(self) -> Places:
        """The same for the main log. It shares the lock."""
        places = Places.__new__(Places)
        vars(places).update(vars(self), log=self.log if self.prefix else main_log_of(self.log), prefix="main-")
        return places

    @property
    def spool(self) -> str:
        return f"{self.state}/{self.prefix}spool"

    @property
    def seal(self) -> str:
        return f"{self.state}/{self.prefix}seal"

    def session(self, session_id: str) -> str:
        """The folder for one session's state."""
        is_plain = session_id.isascii() and session_id.replace("-", "").isalnum() and len(session_id) < 100
        name = session_id if is_plain else f"_{zlib.crc32(session_id.encode()):08x}"
        return f"{self.sessions}/{name}"

    def checkpoint(self, session_id: str) -> str:
        return f"{self.session(session_id)}/{self.prefix}checkpoint"

    def budget_news(self, session_id: str) -> str:
        return f"{self.session(session_id)}/budget-news"
