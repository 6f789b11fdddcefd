"""What we ask of a service manager."""

from pathlib import Path
from typing import NamedTuple, Protocol


class Job(NamedTuple):
    name: str
    is_ship: bool = False  # it sends traces every hour. Otherwise it is the daemon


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
