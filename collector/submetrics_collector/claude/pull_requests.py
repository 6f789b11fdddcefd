"""The pull request that a conversation is working on."""

from __future__ import annotations

import re

from .. import values
from ..log.names import TRUNKS
from .messages import AGENT_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

OTHER_BRANCH = r"\b(git(\s+-[Cc]\s+\S+)*|gh\s+pr)\s+(checkout(?!\s+--\s)|switch|worktree|branch\s+-[mM])\b|\s--head\b"
SIGNS_OF_IT = ("checkout", "switch", "worktree", "branch -", "--head")  # most hooks need not compile the pattern
TOOLS_THAT_MAY_MOVE = (*AGENT_TOOLS, "EnterWorktree")


class PullRequest:
    """It holds from its link until the branch changes. Its attributes are plain data.

    After a checkout the rows are stale until the next turn, so a pull request may go on to that turn's branch. Whether
    it is really that branch's can depend on later work, and is for the ledger to say.
    """

    def __init__(self) -> None:
        self.name: str | None = None
        self.branch: str | None = None  # once the rows have shown it
        self.is_new = False  # no request has followed the link
        self.seen: list[str] = []
        self.shows_opening = False  # a command of this turn opens one, so its commands can be read
        self.may_have_moved = False  # to another branch, in this turn

    def take_tool_uses(self, uses: list[Json], *, is_new_turn: bool) -> None:
        if is_new_turn:
            self.shows_opening = self.may_have_moved = False
        for use in uses:
            self.may_have_moved |= use.get("name") in TOOLS_THAT_MAY_MOVE
            if isinstance(command := values.mapping(use.get("input")).get("command"), str):
                self.shows_opening |= "gh pr create" in command
                if not self.may_have_moved and any(map(command.__contains__, SIGNS_OF_IT)):
                    self.may_have_moved = bool(re.search(OTHER_BRANCH, command))

    def take_link(self, row: Json, branch: str | None) -> bool:
        """Return whether it is news. The row is repeated. `branch` is that of the latest request."""
        name = values.text(f"{row.get('prRepository') or ''}#{row['prNumber']}") or ""
        if name in self.seen:
            return False
        self.name, self.is_new = name, True
        self.branch = branch if self.shows_opening and not self.may_have_moved else None
        self.seen.append(name)
        return True

    def name_on(self, branch: str | None, before: str | None, *, is_new_turn: bool) -> str | None:
        """For the next request. `before` is the branch of the one before it."""
        if self.name and (is_new_turn or branch != before):
            was_stale = (is_new_turn or self.is_new) and branch not in TRUNKS  # nobody goes to a trunk to open one
            self.branch = self.branch or (branch if was_stale else before)
            self.name = self.name if branch == self.branch else None
        self.is_new = False
        return self.name
