"""The systemd user unit."""

import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import platformdirs

NAME = "submetrics.service"
CARRIED = ("CLAUDE_CONFIG_DIR", "SUBMETRICS_LOG", "XDG_CONFIG_HOME")


def path() -> Path:
    return platformdirs.user_config_path("systemd") / "user" / NAME


def has_systemd() -> bool:
    return shutil.which("systemctl") is not None


def systemctl(*arguments: str) -> str | None:
    """Return what went wrong, if anything did."""
    run = subprocess.run(["systemctl", "--user", *arguments], capture_output=True, text=True, check=False)
    return (run.stderr.strip() or f"exit code {run.returncode}") if run.returncode else None


def render(log: str | None) -> str:
    """The template, naming this installation and the settings that decide which log it serves."""
    settings = {name: os.environ[name] for name in CARRIED if os.environ.get(name)}
    if log:
        settings["SUBMETRICS_LOG"] = log
    lines = [f"Environment={_quoted(f'{name}={_absolute(value)}')}" for name, value in settings.items()]
    program, *arguments = _program()
    if any(character in program for character in "\"'\\") or not program.isprintable():
        raise ValueError(f"systemd cannot run a program whose path has a quote or a backslash: {program!r}")
    lines.append(" ".join([f"ExecStart={_quoted(program)}", *arguments, "daemon"]))
    template = (files("submetrics_cli") / "systemd" / NAME).read_text(encoding="utf-8")
    return template.replace("ExecStart=submetrics daemon", "\n".join(lines))


def _program() -> list[str]:
    script = Path(sys.argv[0])
    return [os.path.abspath(script)] if script.name == "submetrics" else [sys.executable, "-m", "submetrics_cli"]


def _absolute(value: str) -> str:
    return os.path.abspath(os.path.expanduser(value))


def _quoted(value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return (
        '"' + "".join(c if c.isprintable() else "".join(f"\\x{b:02x}" for b in os.fsencode(c)) for c in escaped) + '"'
    )
