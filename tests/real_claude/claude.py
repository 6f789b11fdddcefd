"""The pinned Claude Code, in a scratch home and a network of loopback alone, against a scripted API."""

import importlib.util
import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from rig import PROGRAM as SUBMETRICS
from rig import ROOT

from .fake_api import FakeApi

PROGRAM = Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
TOOLS = "Bash,Agent,Task,Skill,SendMessage,TaskStop,Workflow"
BILLED_AS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cache_read_input_tokens",
    "cache_write_tokens": "cache_creation_input_tokens",
}


def billed(bills):
    counts = {ours: sum(bill.usage[theirs] for bill in bills) for ours, theirs in BILLED_AS.items()}
    return counts | {"total_tokens": sum(counts.values()), "requests": len(bills)}


class Claude:
    def __init__(self, rig):
        self.rig = rig
        self.project = rig.home / "my project"
        self.program = PROGRAM
        self.plugin = ["--plugin-dir", str(ROOT)]
        self.api = FakeApi
        self.login = {}
        self.bills = []
        self.requests = []

    def make_project(self, files):
        for name, text in {"README.md": "demo\n", **files}.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)
        commit = "git init -q . && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start"
        subprocess.run(commit, shell=True, cwd=self.project, env=self.rig.environment, check=True)

    @contextmanager
    def isolated(self, start, command, script, env=None, namespaces="-rn"):
        """Run a command with the API. `start` is `subprocess.Popen`, or takes the same arguments."""
        environment = {
            "HOME": str(self.rig.home),
            "PATH": "/usr/bin:/bin",
            "ANTHROPIC_API_KEY": "placeholder",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **(env or {}),
        }
        if "CLAUDE_CODE_OAUTH_TOKEN" in (environment := environment | self.login):
            del environment["ANTHROPIC_API_KEY"]
        self.project.mkdir(exist_ok=True)
        ours, theirs = socket.socketpair()
        launcher = ["unshare", *namespaces.split(), sys.executable, "-I", Path(__file__).with_name("isolated.py")]
        command = [*launcher, str(theirs.fileno()), *command]
        with ours, start(command, env=environment, cwd=self.project, pass_fds=[theirs.fileno()]) as process:
            theirs.close()
            with self.api(script, socket.socket(fileno=socket.recv_fds(ours, 64, 1)[1][0])) as api:
                self.bills, self.requests = api.bills, api.requests
                threading.Thread(target=api.serve_forever, args=(0.05,), daemon=True).start()
                try:
                    yield process
                finally:
                    process.kill()
                    api.shutdown()

    def running(self, arguments, script, env=None):
        start = partial(subprocess.Popen, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self.isolated(start, [self.program, *arguments], script, env)

    def submetrics(self, arguments, script):
        """Our own command, with Claude Code on its PATH."""
        (temporary := self.rig.home / "tmp").mkdir(exist_ok=True)
        env = {"PATH": f"{PROGRAM.parent}:/usr/bin:/bin", "TMPDIR": str(temporary), "LANG": "C.UTF-8"}
        start = partial(subprocess.Popen, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self.isolated(start, [SUBMETRICS, *map(str, arguments)], script, env)

    def command(self, *arguments):
        with self.running(arguments, {}) as process:
            output = process.communicate(timeout=120)[0]
        assert process.returncode == 0, output
        return output

    def playing(self, scenario, *flags):
        self.make_project(scenario.files)
        permissions = ["--permission-mode", "acceptEdits", "--allowedTools", TOOLS]
        return self.running(["-p", *flags, *self.plugin, *scenario.flags, *permissions], scenario.script, scenario.env)

    def play(self, scenario):
        """Return Claude Code's own summary."""
        with self.playing(scenario, scenario.prompt, "--output-format", "json") as process:
            return json.loads(process.communicate(timeout=120)[0])
