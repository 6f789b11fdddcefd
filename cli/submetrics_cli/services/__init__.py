"""The daemon and the job that ships traces, as services of systemd or launchd. Each log has its own."""

import hashlib
import os
import shutil
from pathlib import Path

from submetrics_client.environment import config_folder, default_log, log_path
from submetrics_collector import files

from ..log_settings import is_same, is_usual
from .job import Job, Manager
from .launchd import Launchd
from .systemd import Systemd

USUAL, SHIP = "submetrics", "-ship"
CARRIED = ("CLAUDE_CONFIG_DIR", "SUBMETRICS_LOG", "XDG_CONFIG_HOME")
Definition = dict[Path, bytes]


def manager() -> Manager | None:
    """The first on the PATH."""
    for folder in os.get_exec_path():
        if shutil.which("launchctl", path=folder):
            return Launchd()
        if shutil.which("systemctl", path=folder):
            return Systemd()
    return None


def daemon_job(manager: Manager, log: str) -> Job:
    """Its name is never that of another log's."""
    own = f"{USUAL}-{hashlib.sha256(os.fsencode(os.path.realpath(log))).hexdigest()[:8]}"
    if holders := _variables_of(manager, USUAL):
        return Job(USUAL if all(_serves(each, log) for each in holders) else own)
    is_usual_one = is_usual(log) and is_same(config_folder(), _config_folder({})) and not _variables_of(manager, own)
    return Job(USUAL if is_usual_one else own)


def ship_job(manager: Manager, log: str) -> Job:
    return Job(daemon_job(manager, log).name + SHIP, is_ship=True)


def installed(manager: Manager, log: str) -> list[Job]:
    """The jobs of this log, unless another config folder that shares the log made them."""
    jobs = [] if is_of_other_folder(manager, log) else [ship_job(manager, log), daemon_job(manager, log)]
    return [job for job in jobs if any(path.exists() for path in manager.paths_of(job))]


def is_of_other_folder(manager: Manager, log: str) -> bool:
    holders = _variables_of(manager, daemon_job(manager, log).name)
    return any(not is_same(config_folder(), _config_folder(each)) for each in holders)


def daemon_definition(manager: Manager, log: str) -> Definition:
    return _definition(manager, daemon_job(manager, log), ["daemon"], log, {})


def ship_definition(manager: Manager, log: str, scope: str) -> Definition:
    """It carries this shell's OTEL_ settings, and uses its list of what was sent."""
    variables = {
        name: os.path.abspath(value) if name.endswith(("CERTIFICATE", "CLIENT_KEY")) else value
        for name, value in os.environ.items()
        if name.startswith("OTEL_") or name == "XDG_STATE_HOME"
    }
    return _definition(manager, ship_job(manager, log), ["export", "--otlp", "--new", "--scope", scope], log, variables)


def write(definition: Definition) -> None:
    """For the user alone, as it may hold a backend's key."""
    for path, content in definition.items():
        files.replace(os.path.realpath(path), content)


def _definition(manager: Manager, job: Job, arguments: list[str], log: str, variables: dict[str, str]) -> Definition:
    """With the settings that decide which log and config it uses."""
    paths = {name: os.environ[name] for name in CARRIED if os.environ.get(name)}
    if log != log_path():
        paths["SUBMETRICS_LOG"] = log
    variables = {name: os.path.abspath(os.path.expanduser(path)) for name, path in paths.items()} | variables
    return dict(zip(manager.paths_of(job), manager.definition(job, arguments, variables), strict=True))


def _variables_of(manager: Manager, name: str) -> list[dict[str, str]]:
    """For each of the jobs under that name."""
    paths = (manager.paths_of(job)[0] for job in (Job(name), Job(name + SHIP, is_ship=True)))
    return [manager.variables_in(path) for path in paths if path.exists()]


def _serves(variables: dict[str, str], log: str) -> bool:
    if "SUBMETRICS_LOG" not in variables and is_same(config_folder(), _config_folder(variables)):
        return is_usual(log)
    return is_same(log, variables.get("SUBMETRICS_LOG") or default_log(_config_folder(variables)))


def _config_folder(variables: dict[str, str]) -> str:
    return variables.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
