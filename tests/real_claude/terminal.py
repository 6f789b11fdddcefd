"""Claude Code on a pseudo-terminal, as a person uses it."""

import fcntl
import json
import os
import pty
import re
import select
import shlex
import struct
import subprocess
import termios
import time
from contextlib import contextmanager
from functools import partial

import pyte

from rig import PROGRAM

from .claude import TOOLS

ROWS, COLUMNS = 90, 120
ESC, ENTER, UP, DOWN, CLEAR_LINE = "\x1b", "\r", "\x1b[A", "\x1b[B", "\x15"
KEYBOARD_MODES = re.compile(rb"\x1b\[[<>=?][\d;]*[umq]")  # pyte would print them
# With processes of its own, a session that was sent to the background ends with the test.
NAMESPACES = "-rnpf --mount-proc --kill-child"


@contextmanager
def terminal(claude, scenario):
    """A shell in which Claude Code can be started again and again, against one API."""
    claude.make_project(scenario.files)
    answered = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["placeholder"], "rejected": []},
        "projects": {str(claude.project): {"hasTrustDialogAccepted": True}},
    }
    (claude.rig.home / ".claude.json").write_text(json.dumps(answered))
    (claude.rig.home / "tmp").mkdir()
    env = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "TMPDIR": str(claude.rig.home / "tmp"), **scenario.env}
    env["CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"] = "1"
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    start = partial(subprocess.Popen, stdin=theirs, stdout=theirs, stderr=theirs)
    try:
        with claude.isolated(start, ["/usr/bin/setsid", "-c", "sh"], scenario.script, env, NAMESPACES):
            yield Terminal(claude, ours)
    finally:
        os.close(ours)
        os.close(theirs)


class Terminal:
    def __init__(self, claude, descriptor):
        self.claude = claude
        self.descriptor = descriptor
        self.display = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.display)
        self.exited = claude.rig.home / "exited"

    def start_daemon(self):
        """In this shell, as a daemon outside its namespace would leave every event to the hook."""
        os.write(self.descriptor, f"{shlex.quote(str(PROGRAM))} daemon 2>>~/daemon-errors.txt &\n".encode())
        self.until(self.claude.rig.ping)

    def start(self, *flags):
        self.display.reset()
        self.exited.unlink(missing_ok=True)
        permissions = ["--permission-mode", "acceptEdits", "--allowedTools", TOOLS]
        command = shlex.join([str(self.claude.program), *flags, *self.claude.plugin, *permissions])
        os.write(self.descriptor, f"{command}; touch ~/exited\n".encode())
        self.until("accept edits on")
        self.wait(1)

    def wait(self, seconds):
        """Keep drawing meanwhile: an unread terminal stalls Claude Code."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if select.select([self.descriptor], [], [], 0.05)[0]:
                self.stream.feed(KEYBOARD_MODES.sub(b"", os.read(self.descriptor, 1 << 16)))

    def screen(self):
        return "\n".join(line.rstrip() for line in self.display.display if line.strip())

    def until(self, wanted, timeout=60):
        """Wait for a pattern on the screen, or for a function to be true."""
        deadline = time.monotonic() + timeout
        while not (wanted() if callable(wanted) else re.search(wanted, self.screen())):
            assert time.monotonic() < deadline, f"no {wanted!r} in:\n{self.screen()}"
            self.wait(0.1)

    def until_billed(self, actor, requests):
        self.until(lambda: sum(bill.actor == actor for bill in self.claude.bills) >= requests)

    def press(self, *keys):
        for key in keys:
            os.write(self.descriptor, key.encode())
            self.wait(0.5)

    def type(self, text):
        self.press(text, ENTER)

    def ask(self, text, **requests):
        """Type, then wait until these actors have made so many requests, and nothing more is billed."""
        self.type(text)
        self.settle(**requests)

    def settle(self, **requests):
        for actor, count in requests.items():
            self.until_billed(actor, count)
        count = -1
        while count != len(self.claude.bills):
            count = len(self.claude.bills)
            self.wait(2)

    def exit(self):
        self.type("/exit")
        self.until(lambda: self.exited.exists() or "Exit and stop tasks" in self.screen())
        if not self.exited.exists():
            self.press(ENTER)
        self.until(self.exited.exists)
