"""A scratch home with the real hook, daemon and command in it."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner

from submetrics_cli.main import main
from submetrics_collector.log.fields import TOKEN_KINDS
from submetrics_ledger import config
from submetrics_made_up.session import MadeUpSession, append_rows, usage
from submetrics_made_up.stage import Stage

ROOT = Path(__file__).parent.parent
PROGRAM = Path(sys.executable).with_name("submetrics")
SHELL_LOG = ROOT / "tests" / "data" / "shell-plugin.jsonl"
ORIGINAL_FIELDS = [
    "ts",
    "session",
    "cwd",
    "model",
    "subagent_type",
    "skill",
    "description",
    "total_tokens",
    "duration_ms",
]
OWN_PROCESS = {"daemon", "demo", "service", "setup", "--otlp"}
REQUEST = 11_210  # the tokens in `usage()`
NOON = time.time() // 86_400 * 86_400 - 43_200  # yesterday's, as work that crosses midnight gets further parts


def need(*programs):
    for program in programs:
        if not shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin"):
            pytest.skip(f"{program} is not installed")


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def summed(lines, field="total_tokens"):
    return sum(line[field] or 0 for line in lines)


def picked(line, *fields):
    return tuple(line[field] for field in fields)


def rows_in(path):
    return [json.loads(raw) for raw in path.read_bytes().splitlines()]


def rewrite(path, rows):
    path.unlink()
    append_rows(path, *rows)


def costing(dollars):
    """The usage of a request to Opus, where five tokens of input cost as much as one of output."""
    return usage(5, round(dollars * 50_000) - 1, 0, 0)


def record(agent_id="a", total_tokens=100, **fields):
    return {"ts": "2026-02-07T12:00:00Z", "session": "s", "agent_id": agent_id, "total_tokens": total_tokens, **fields}


def line(agent_id="a", output=50_000, model_id="claude-opus-5-6", used=None, **fields):
    """A line that costs $1 unless told otherwise: Opus output is $20 a million."""
    used = {"model": model_id, "output_tokens": output, **(used or {})}
    counts = {kind: used.get(kind, 0) for kind in TOKEN_KINDS}
    usual = {"v": 1, "part": 1, "model": "opus", "project": "/p/shop", "accuracy": "exact", "duration_ms": 60_000}
    skill = dict.fromkeys(("skill", "attributed_skill"), fields.pop("skill", "review"))
    return record(agent_id, sum(counts.values()), usage=[used], **counts) | usual | skill | fields


class Rig(Stage):
    def __init__(self, home):
        super().__init__(home)
        self.hook_command = [sys.executable, "-I", "-S", str(ROOT / "hooks" / "hook.py")]
        self.environment |= {"TZ": "UTC", "LANG": "C.UTF-8"}
        self.may_crash = False

    def assert_no_crash(self):
        """The hook and the daemon survive a crash and only note it, so a test must look for the note."""
        notes = (*self.home.rglob("*.d/troubles.txt"), *self.home.glob(self.daemon_errors.name))
        noted = "".join(path.read_text(errors="replace") for path in notes)
        assert self.may_crash or not re.search("the hook stopped early|Traceback", noted), noted

    def session(self, name="s", **fields):
        return MadeUpSession(self.claude_folder, name, **fields)

    def opened(self, name="s"):
        self.fire(self.session(name).event("SessionStart", source="startup"))
        return self.session(name)

    def spend(self, agent, dollars):
        """One request of an Opus subagent."""
        agent.work([costing(dollars)])

    def finished(self, agent_id="a", session="s"):
        """The stop event of a new subagent that made one request."""
        return self.session(session).start(agent_id, "[x] work").finish(usage())

    def fire(self, event, env=None, **options):
        """Run the hook, which must be silent and succeed whatever it is given."""
        assert self.hook_output(event, env, **options) == b""

    def hook_output(self, event, env=None, **options):
        data = event if isinstance(event, bytes) else json.dumps(event).encode()
        environment = self.environment | (env or {})
        run = subprocess.run(
            [*self.prefix, *self.hook_command],
            input=data,
            env=environment,
            capture_output=True,
            timeout=30,
            check=True,
            **options,
        )
        assert run.stderr == b""
        self.assert_no_crash()
        return run.stdout

    def run(self, *arguments, code=0, env=None):
        """The command, in this process unless it needs one of its own. Starting one takes ten times as long."""
        if self.prefix or OWN_PROCESS.intersection(arguments) or "PYTHONPATH" in self.environment:
            return self.run_process(*arguments, code=code, env=env)
        with mock.patch.dict(os.environ, self.environment | (env or {}), clear=True), chdir(self.home):
            time.tzset()
            run = CliRunner().invoke(main, list(map(str, arguments)), prog_name="submetrics", catch_exceptions=False)
        time.tzset()
        assert run.exit_code == code, run.output
        return run

    def run_process(self, *arguments, code=0, env=None):
        command = [*self.prefix, PROGRAM, *map(str, arguments)]
        environment = self.environment | (env or {})
        run = subprocess.run(
            command, env=environment, cwd=self.home, capture_output=True, text=True, timeout=120, check=False
        )
        assert "Traceback" not in run.stderr, run.stderr
        assert run.returncode == code, run.stdout + run.stderr
        return run

    def tokens_by(self, key, *arguments, **options):
        return {row["key"]: row["total_tokens"] for row in self.json("--by", key, *arguments, **options)["rows"]}

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)

    def write(self, *lines, log=None):
        log = log or self.log
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("".join(json.dumps(each) + "\n" for each in lines))
        return log

    def configure(self, text):
        config.path().parent.mkdir(parents=True, exist_ok=True)
        config.path().write_bytes(text if isinstance(text, bytes) else text.encode())

    def budget(self, **keys):
        self.configure("[budget]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))

    def lines(self):
        return [json.loads(line) for line in self.log.read_bytes().split(b"\n")[:-1]] if self.log.exists() else []

    def main_lines(self):
        log = Path(self.places.main.log)
        return [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []

    def jq(self, query, log=None):
        need("jq")
        return json.loads(subprocess.run(["jq", "-s", query, log or self.log], capture_output=True, check=True).stdout)

    def troubles(self):
        path = Path(self.places.troubles)
        return path.read_text() if path.exists() else ""
