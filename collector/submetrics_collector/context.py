"""For whom the collector works, and how it may read."""

from __future__ import annotations

from . import values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Final

NO_LIMIT = float("inf")


class LeftToHookError(BaseException):
    """The daemon gives an event back. Not an `Exception`, so that nothing takes it for the fault of one file."""


class Context:
    """It never changes."""

    def __init__(
        self,
        home: str,
        config_folder: str,
        pid: int | None,
        pid_space: str,
        deadline: float = NO_LIMIT,
        most_bytes: float = NO_LIMIT,
        parse: values.Parser = values.parse,
        recall_version: Callable[[str, str, float], str | None] | None = None,
    ) -> None:
        self.home: Final = home
        self.config_folder: Final = config_folder  # Claude Code's
        self.pid: Final = pid  # of the Claude Code that fired the event
        self.pid_space: Final = pid_space  # where process ids mean the same
        self.deadline: Final = deadline  # monotonic
        self.most_bytes: Final = most_bytes  # of one file at a time
        self.parse: Final = parse
        # Given a skill's folder, the text that was loaded from it and when, it finds a version that has been replaced.
        self.recall_version: Final = recall_version

    def but(self, **changes: Any) -> Context:
        return Context(**{**vars(self), **changes})
