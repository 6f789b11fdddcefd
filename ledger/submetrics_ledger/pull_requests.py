"""Which pull request some work was for. One is opened late, so most of its branch's lines cannot name it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from submetrics_collector.log.names import TRUNKS


class Mention(NamedTuple):
    """The main lines of one session and branch that name a pull request."""

    project: str | None
    pr: str
    session: str | None
    branch: str | None
    first: float
    last: float


class PullRequests:
    def __init__(self, mentions: Iterable[Mention]) -> None:
        in_order, openings = sorted(mentions, key=lambda each: each.first), dict[object, Mention]()
        for each in in_order:
            openings.setdefault((each.project, each.pr), each)
        # The turn that opens one may still name the branch before, so the later lines of its session decide.
        latest = {
            (each.project, each.pr): each.branch
            for each in sorted(in_order, key=lambda each: each.last)
            if each.session == openings[each.project, each.pr].session
        }
        self._branches: dict[object, str | None] = {}
        self._misnamed = set[object]()  # the lines that name one, on a branch that was the session's next task
        taken = set[object]()
        for each in reversed(openings.values()):
            branch = latest[each.project, each.pr]
            if branch != each.branch and (each.project, each.session, branch) in taken:
                self._misnamed.add((each.project, each.pr, branch))
                branch = each.branch
            self._branches[each.project, each.pr] = branch
            taken.add((each.project, each.session, branch))
        self._on_branch: dict[object, list[Mention]] = defaultdict(list)
        for each in openings.values():
            if (branch := self._branches[each.project, each.pr]) not in (None, *TRUNKS):
                self._on_branch[each.project, branch].append(each)

    def of(self, project: str | None, branch: str | None, logged: str | None, ended: float) -> str | None:
        """A branch's first pull request gets all its work until the next one opens."""
        logged = None if (project, logged, branch) in self._misnamed else logged
        own = self._on_branch.get((project, branch))
        if not own or (logged and self._branches.get((project, logged)) != branch):
            return logged
        opened = (each.pr for each in reversed(own) if each.first < ended or each.pr == logged)
        return next(opened, own[0].pr)
