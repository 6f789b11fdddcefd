"""Which kinds of line a report counts, and the files that hold them."""

import os
from collections.abc import Iterable
from enum import StrEnum

from submetrics_collector.log.places import MAIN_SUFFIX, main_log_of


class Scope(StrEnum):
    ALL = "all"
    SUBAGENTS = "subagents"
    MAIN = "main"

    @property
    def kinds(self) -> tuple[str, ...]:
        return _KINDS[self]


_KINDS = {Scope.ALL: ("main", "subagent", "side"), Scope.SUBAGENTS: ("subagent",), Scope.MAIN: ("main",)}


def with_main_logs(paths: Iterable[str]) -> list[str]:
    """Each log, followed by its main log if it has one."""
    pairs = ((path, main_log_of(path)) for path in paths)
    return list(
        dict.fromkeys(each for path, main in pairs for each in (path, main) if each == path or os.path.isfile(each))
    )


def existing_logs(paths: Iterable[str]) -> list[str]:
    """With their main logs. Either of a pair can be there without the other."""
    return list(filter(os.path.exists, with_main_logs(paths)))


def is_main_log(path: str) -> bool:
    return path.endswith(MAIN_SUFFIX)
