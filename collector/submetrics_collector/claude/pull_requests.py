"""The pull request that a conversation is working on."""

from __future__ import annotations

from .. import values
from ..log.names import TRUNKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json


class PullRequest:
    """It holds from its link until the branch changes. Its attributes are plain data."""

    def __init__(self) -> None:
        self.name: str | None = None
        self.branch: str | None = None  # once a later row has shown it
        self.is_new = False  # no request has followed the link
        self.seen: list[str] = []

    def take_link(self, row: Json) -> bool:
        """Return whether it is news. The row is repeated."""
        name = values.text(f"{row.get('prRepository') or ''}#{row['prNumber']}") or ""
        if name in self.seen:
            return False
        self.name, self.branch, self.is_new = name, None, True
        self.seen.append(name)
        return True

    def name_on(self, branch: str | None, before: str | None, *, is_new_turn: bool) -> str | None:
        """For the next request. `before` is the branch of the one before it."""
        if self.name and (is_new_turn or branch != before):
            # After a checkout the rows are stale until the next turn. Going back to a trunk is no such checkout.
            was_stale = (is_new_turn or self.is_new) and branch not in TRUNKS
            self.branch = self.branch or (branch if was_stale else before)
            self.name = self.name if branch == self.branch else None
        self.is_new = False
        return self.name
