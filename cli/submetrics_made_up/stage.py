"""The real hook and daemon, run as processes in a scratch home."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import submetrics_client
import submetrics_collector
from submetrics_client import connection
from submetrics_collector.log.places import Places

START_WAIT_S = 30
HOOK = "import sys; sys.path += sys.argv[1:]; from submetrics_client.hook import main; main()"


class Stage:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.claude_folder = home / ".claude"
        self.log = self.claude_folder / "subagent-metrics.jsonl"
        self.daemon_errors = home / "daemon-errors.txt"
        self.places = Places(str(self.log))
        self.environment = {"HOME": str(home), "PATH": os.defpath, "CLAUDE_PID": str(os.getpid())}
        self.prefix: list[str] = []  # of every command
        folders = (
            str(Path(file).parent.parent) for file in (submetrics_client.__file__, submetrics_collector.__file__)
        )
        self.hook_command = [sys.executable, "-I", "-S", "-c", HOOK, *folders]

    def fire(self, event: dict[str, Any]) -> None:
        subprocess.run(self.hook_command, input=json.dumps(event).encode(), env=self.environment, check=True)

    def ping(self) -> dict[str, Any]:
        return connection.ask(self.places.log, {"op": "ping"}, 5)

    def start_daemon(self, environment: dict[str, str] | None = None) -> "subprocess.Popen[bytes]":
        command = [*self.prefix, sys.executable, "-P", "-m", "submetrics_cli", "daemon"]
        with self.daemon_errors.open("ab") as errors:
            process = subprocess.Popen(command, env=self.environment | (environment or {}), stderr=errors)
        deadline = time.monotonic() + START_WAIT_S
        while self.ping().get("pid") != process.pid:
            if process.poll() is not None or time.monotonic() > deadline:
                process.kill()
                process.wait()
                raise OSError("the daemon did not start")
            time.sleep(0.02)
        return process

    @contextmanager
    def daemon(self, environment: dict[str, str] | None = None) -> Iterator["subprocess.Popen[bytes]"]:
        with self.start_daemon(environment) as process:
            try:
                yield process
            finally:
                process.kill()
