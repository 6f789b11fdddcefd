"""A skill's runs, sorted into its versions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from .comparison import Comparison, compare
from .medians import median
from .prices import Prices
from .runs import Run, everyday, members_of
from .scopes import Scope


@dataclass
class Version:
    version: str | None
    label: str
    setup: dict[str, str] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    is_in_use: bool = False
    comparison: Comparison | None = None  # with the version before

    def fits(self, run: Run) -> bool:
        """A hash that only one of them has tells nothing."""
        return run.version == self.version and all(self.setup.get(name, own) == own for name, own in run.setup.items())

    def median_seconds(self, scope: Scope) -> float | None:
        return median(run.seconds(scope) or None for run in self.runs)

    @property
    def median_context_tokens(self) -> float | None:
        return median(run.context_tokens for run in self.runs)

    @property
    def models(self) -> list[str]:
        return sorted({member.model for member in members_of(self.runs, Scope.ALL) if member.model})


def versions_of(runs: Sequence[Run], scope: Scope, prices: Prices) -> list[Version]:
    """In order of first use. Runs of no known version are listed, but compared with nothing."""
    versions: list[Version] = []
    latest_first: list[Version] = []
    for run in everyday(runs):
        version = next((each for each in latest_first if each.fits(run)), None)
        if version is None:
            # Those that differ only in a script or an agent's file are numbered.
            number = 1 + sum(each.version == run.version for each in versions)
            versions.append(version := Version(run.version, (run.version or "(unknown)") + f".{number}" * (number > 1)))
        version.runs.append(run)
        version.setup |= run.setup if run.version else {}
        latest_first = [version, *(each for each in latest_first if each is not version)]
    known = [version for version in versions if version.version]
    if known:
        next(version for version in latest_first if version.version).is_in_use = True
    for before, after in pairwise(known):
        after.comparison = compare(before.runs, after.runs, scope, prices)
    return versions
