"""What we ask of a service manager."""

import os
from pathlib import Path
from typing import NamedTuple, Protocol

from submetrics_client.environment import default_log


class Job(NamedTuple):
    name: str
    is_ship: bool = False  # it sends traces every hour. Otherwise it is the daemon


def config_folder_of(variables: dict[str, str]) -> str:
    return variables.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def log_of(variables: dict[str, str]) -> str:
    """That a job with these variables uses."""
    return variables.get("SUBMETRICS_LOG") or default_log(config_folder_of(variables))


class Manager(Protocol):
    title: str

    def is_available(self) -> bool:
        """Whether it runs for this user."""

    def paths_of(self, job: Job) -> list[Path]:
        """The first has its command and variables."""

    def definition(self, job: Job, arguments: list[str], variables: dict[str, str]) -> list[bytes]:
        """What each of its paths is to hold."""

    def variables_in(self, path: Path) -> dict[str, str]: ...

    def is_running(self, job: Job) -> bool: ...

    def is_enabled(self, job: Job) -> bool: ...

    def start(self, job: Job) -> None:
        """From its files as they are now, and again at each login. Raises `UserError`."""

    def announce(self, job: Job) -> str:
        """Take up a job that was just written. Return what is left for the user to do, or to know."""

    def remove(self, jobs: list[Job]) -> list[str]:
        """Stop them and delete their files. Return what it could not do."""

    def messages_of(self, job: Job) -> str:
        """The command that shows them."""
