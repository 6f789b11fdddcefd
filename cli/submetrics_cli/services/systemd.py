"""Units for the user's systemd."""

import codecs
import os
import re
import subprocess
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from submetrics_ledger.errors import UserError

from ..installation import program
from .job import Job


class Systemd:
    title = "systemd"

    def is_available(self) -> bool:
        return self._environment is not None

    def paths_of(self, job: Job) -> list[Path]:
        """systemd goes by its own XDG_CONFIG_HOME, and not by one that is set only in the shell."""
        folder = Path((self._environment or {}).get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
        return [folder / f"{job.name}{kind}" for kind in _kinds(job)]

    def definition(self, job: Job, arguments: list[str], variables: dict[str, str]) -> list[bytes]:
        path, *before = program()
        if any(character in path for character in "\"'\\") or not path.isprintable():
            raise UserError(f"systemd cannot run a program whose path has a quote or a backslash: {path!r}")
        lines = [f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()]
        lines.append(" ".join([f"ExecStart={_quoted(path)}", *before, *arguments]))
        templates = (
            files("submetrics_cli") / f"systemd/submetrics{'-ship' * job.is_ship}{kind}" for kind in _kinds(job)
        )
        return [re.sub(rb"ExecStart=.*", lambda _: "\n".join(lines).encode(), each.read_bytes()) for each in templates]

    def variables_in(self, path: Path) -> dict[str, str]:
        """The reverse of `_quoted`."""
        pairs = re.findall(rb'(?m)^Environment="?(\w+)=(.*?)"?\s*$', path.read_bytes())
        return {name.decode(): os.fsdecode(_unescaped(value.replace(b"%%", b"%"))) for name, value in pairs}

    def is_running(self, job: Job) -> bool:
        return not _run("is-active", _unit(job)).returncode

    def is_enabled(self, job: Job) -> bool:
        return not _run("is-enabled", _unit(job)).returncode

    def start(self, job: Job) -> None:
        _must("daemon-reload")
        _must("enable", _unit(job))
        _must("restart", _unit(job))

    def announce(self, job: Job) -> str:
        _must("daemon-reload")
        if job.is_ship:
            _must("enable", "--now", _unit(job))
            return "The timer sends the log in a minute, and what is new every hour."
        return f"Start the daemon now and at each login:\n\n    systemctl --user enable --now {job.name}"

    def remove(self, jobs: list[Job]) -> list[str]:
        failures = []
        for path in (path for job in jobs for path in reversed(self.paths_of(job)) if path.exists()):
            try:
                _must("disable", "--now", path.name)
            except UserError as error:
                failures.append(str(error))
            for link in path.parent.glob(f"*.wants/{path.name}"):
                link.unlink()
            path.unlink()
        _run("daemon-reload")
        return failures

    def messages_of(self, job: Job) -> str:
        return f"journalctl --user -u {job.name}"

    @cached_property
    def _environment(self) -> dict[str, str] | None:
        if (run := _run("show-environment")).returncode:
            return None
        pairs = (line.partition(b"=") for line in run.stdout.splitlines())
        return {os.fsdecode(name): os.fsdecode(_unquoted(value)) for name, _, value in pairs}


def _kinds(job: Job) -> list[str]:
    return [".service", *[".timer"] * job.is_ship]


def _unit(job: Job) -> str:
    return job.name + _kinds(job)[-1]


def _run(*arguments: str) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(["systemctl", "--user", *arguments], capture_output=True, check=False)


def _must(*arguments: str) -> None:
    if (run := _run(*arguments)).returncode:
        said = os.fsdecode(run.stderr).strip() or f"exit code {run.returncode}"
        raise UserError(f"`systemctl --user {' '.join(arguments)}` said: {said}")


def _unquoted(value: bytes) -> bytes:
    """systemctl writes a value with odd characters as `$'…'`."""
    return _unescaped(value[2:-1]) if value.startswith(b"$'") else value


def _unescaped(value: bytes) -> bytes:
    return codecs.decode(value, "unicode_escape").encode("latin-1")


def _quoted(value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return (
        '"' + "".join(c if c.isprintable() else "".join(f"\\x{b:02x}" for b in os.fsencode(c)) for c in escaped) + '"'
    )
