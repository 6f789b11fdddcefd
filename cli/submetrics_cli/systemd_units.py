"""Our units for the user's systemd."""

import codecs
import functools
import hashlib
import os
import re
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

from submetrics_client.environment import config_folder, default_log, log_path
from submetrics_ledger.errors import UserError

from .installation import program
from .log_settings import is_same, is_usual

USUAL = "submetrics"
SERVICE, SHIP_SERVICE, SHIP_TIMER = ".service", "-ship.service", "-ship.timer"  # each follows a log's name
CARRIED = ("CLAUDE_CONFIG_DIR", "SUBMETRICS_LOG", "XDG_CONFIG_HOME")


def has_systemd() -> bool:
    return shutil.which("systemctl") is not None


def systemctl(*arguments: str) -> str | None:
    """Return what went wrong, if anything did."""
    run = _run(*arguments)
    return (os.fsdecode(run.stderr).strip() or f"exit code {run.returncode}") if run.returncode else None


def is_so(question: str, name: str) -> bool:
    return systemctl(question, name) is None


def _run(*arguments: str) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(["systemctl", "--user", *arguments], capture_output=True, check=False)


@functools.cache
def manager_environment() -> dict[str, str] | None:
    """None where no systemd runs for the user."""
    if not has_systemd() or (run := _run("show-environment")).returncode:
        return None
    pairs = (line.partition(b"=") for line in run.stdout.splitlines())
    return {os.fsdecode(name): os.fsdecode(_unquoted(value)) for name, _, value in pairs}


def _unquoted(value: bytes) -> bytes:
    """systemctl writes a value with odd characters as `$'…'`."""
    return _unescaped(value[2:-1]) if value.startswith(b"$'") else value


def _unescaped(value: bytes) -> bytes:
    return codecs.decode(value, "unicode_escape").encode("latin-1")


def folder() -> Path:
    """systemd goes by its own XDG_CONFIG_HOME, and not by one that is set only in the shell."""
    return Path((manager_environment() or {}).get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")


def name_for(log: str) -> str:
    """What the units of this log are called. It is never the name of another log's."""
    own = f"{USUAL}-{hashlib.sha256(os.fsencode(os.path.realpath(log))).hexdigest()[:8]}"
    if holders := _services(USUAL):
        return USUAL if all(_serves(path, log) for path in holders) else own
    return USUAL if is_usual(log) and is_same(config_folder(), _config_folder({})) and not _services(own) else own


def installed(log: str) -> list[Path]:
    """The units of this log, unless another config folder that shares the log made them."""
    paths = (folder() / f"{name_for(log)}{kind}" for kind in (SHIP_TIMER, SHIP_SERVICE, SERVICE))
    return [] if is_of_other_folder(log) else [path for path in paths if path.exists()]


def is_of_other_folder(log: str) -> bool:
    return any(not is_same(config_folder(), _config_folder(_variables_in(path))) for path in _services(name_for(log)))


def _services(name: str) -> list[Path]:
    return [path for kind in (SERVICE, SHIP_SERVICE) if (path := folder() / f"{name}{kind}").exists()]


def _serves(unit: Path, log: str) -> bool:
    variables = _variables_in(unit)
    if "SUBMETRICS_LOG" not in variables and is_same(config_folder(), _config_folder(variables)):
        return is_usual(log)
    return is_same(log, variables.get("SUBMETRICS_LOG") or default_log(_config_folder(variables)))


def _config_folder(variables: dict[str, str]) -> str:
    return variables.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _variables_in(unit: Path) -> dict[str, str]:
    """The reverse of `_quoted`."""
    pairs = re.findall(rb'(?m)^Environment="?(\w+)=(.*?)"?\s*$', unit.read_bytes())
    return {name.decode(): os.fsdecode(_unescaped(value.replace(b"%%", b"%"))) for name, value in pairs}


def write(name: str, text: str) -> Path:
    folder().mkdir(parents=True, exist_ok=True)
    (folder() / name).touch()
    if name.endswith(SHIP_SERVICE):  # it may hold the backend's key
        (folder() / name).chmod(0o600)
    (folder() / name).write_text(text, encoding="utf-8")
    return folder() / name


def remove(paths: list[Path]) -> list[str]:
    """Stop and delete these units. Return what systemd could not do."""
    failures = []
    for path in paths:
        if has_systemd() and (failure := systemctl("disable", "--now", path.name)):
            failures.append(failure)
        for link in path.parent.glob(f"*.wants/{path.name}"):
            link.unlink()
        path.unlink()
    if has_systemd():
        systemctl("daemon-reload")
    return failures


def daemon_unit(log: str) -> str:
    return _from_template(SERVICE, log, {})


def ship_units(log: str, scope: str) -> dict[str, str]:
    """They carry this shell's OTEL_ settings, and use its list of what was sent."""
    variables = {
        name: value for name, value in os.environ.items() if name.startswith("OTEL_") or name == "XDG_STATE_HOME"
    }
    variables |= {
        name: os.path.abspath(path) for name, path in variables.items() if name.endswith(("CERTIFICATE", "CLIENT_KEY"))
    }
    service = _from_template(SHIP_SERVICE, log, variables).replace("--scope all", f"--scope {scope}")
    return {name_for(log) + SHIP_SERVICE: service, name_for(log) + SHIP_TIMER: _template(SHIP_TIMER)}


def _template(kind: str) -> str:
    return (files("submetrics_cli") / "systemd" / f"{USUAL}{kind}").read_text(encoding="utf-8")


def _from_template(kind: str, log: str, variables: dict[str, str]) -> str:
    """It names this installation, and the settings that decide which log and config it uses."""
    paths = {name: os.environ[name] for name in CARRIED if os.environ.get(name)}
    if log != log_path():
        paths["SUBMETRICS_LOG"] = log
    variables = {name: os.path.abspath(os.path.expanduser(path)) for name, path in paths.items()} | variables
    lines = [f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()]
    path, *arguments = program()
    if any(character in path for character in "\"'\\") or not path.isprintable():
        raise UserError(f"systemd cannot run a program whose path has a quote or a backslash: {path!r}")
    lines.append(" ".join([f"ExecStart={_quoted(path)}", *arguments]))
    return _template(kind).replace("ExecStart=submetrics", "\n".join(lines))


def _quoted(value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return (
        '"' + "".join(c if c.isprintable() else "".join(f"\\x{b:02x}" for b in os.fsencode(c)) for c in escaped) + '"'
    )
