"""Choosing calls by time and by name."""

from collections.abc import Collection
from dataclasses import dataclass

from submetrics_collector.log.names import is_called

from .errors import UserError
from .projects import matching_projects

NONE = "(none)"  # as tables show it
BY_NAME = ("skill", "project", "person", "session", "branch", "pr", "type", "status")  # each is also a key of a summary


@dataclass(frozen=True)
class Filters:
    since: float | None = None
    until: float | None = None
    project: str | None = None
    skill: str | None = None
    model: str | None = None
    tags_only: bool = False
    person: str | None = None
    session: str | None = None
    branch: str | None = None
    type: str | None = None
    status: str | None = None
    pr: str | None = None
    search: str | None = None

    def names(self) -> dict[str, str]:
        """The filters that are given a name."""
        return {key: name for key in (*BY_NAME, "model") if (name := getattr(self, key)) is not None}

    def that_cut_runs(self) -> list[str]:
        """Those that keep only some of a run's work."""
        return [f"--{key}" for key in ("model", "type", "status") if key in self.names()]


def meant_by(key: str, wanted: str, known: Collection[str]) -> list[str]:
    """The known names that a filter picks. An exact match comes before any other."""
    if key == "project":
        return matching_projects(wanted, known)
    if wanted in known:
        return [wanted]
    if key == "session":
        matches = sorted(name for name in known if name.startswith(wanted))
    elif key == "skill":
        matches = sorted(name for name in known if name.lower() == wanted.lower().lstrip("/"))
        matches = [name for name in matches if name == wanted.lstrip("/")] or matches
        matches = matches or sorted(name for name in known if is_called(name, wanted))
    elif key == "pr":  # by its number, or by its address
        ending = "/" + wanted.lower().rstrip("/").replace("/pull/", "#")
        matches = sorted(
            name for name in known if name.endswith(f"#{wanted.lstrip('#')}") or ending.endswith(f"/{name.lower()}")
        )
    else:
        return [name for name in known if name.lower() == wanted.lower()]
    if len(matches) > 1:
        words = {"skill": "several skills are called", "pr": "several pull requests have the number"}
        several = words.get(key, f"{len(matches):,} sessions start with")
        raise UserError(f"{several} {wanted}: {', '.join(matches[:5])}")
    return matches
