"""A fork's total starts from the last one that its parent had written, even if it forks from an earlier message."""

from __future__ import annotations

from .. import clock, files, values
from ..log.fields import TOKEN_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..values import Json
    from .session import Session


def inherited_by(session: Session, total: Json, own_usage: Callable[[], list[Json]]) -> list[Json] | None:
    """The usage that this total began with. None if that cannot be found."""
    stretches, opening = session.conversation().stretches, session.files.opening_row(session.files.path)
    copies, own = stretches.all[: stretches.copied], stretches.all[stretches.copied :]
    # A fork of a session that was just compacted starts with that compaction, and has no stretch to show for it.
    compacted = values.text(opening.get("timestamp")) if opening.get("subtype") == "compact_boundary" else None
    if not copies and not compacted:
        return []
    candidates = _earlier_totals(session, total, (own and own[0]["started"]) or float("inf"))
    if not candidates:
        could_inherit = (clock.seconds(copies[-1]["latest"] if copies else compacted) or 0) >= total["start"] / 1000
        return None if could_inherit and (stretches.has_sure_copies or compacted) else []
    # A total has no time. One that leaves no room for the fork's own work was written later, or by another fork.
    room = [whole - spent for whole, spent in zip(_by_kind(total["usage"]), _by_kind(own_usage()))]
    fitting = (usage for usage in candidates if all(count <= left for count, left in zip(_by_kind(usage), room)))
    return max(fitting, key=lambda usage: sum(_by_kind(usage)), default=None)


def _earlier_totals(session: Session, total: Json, forked: float) -> list[list[Json]]:
    """Those of other sessions that started with it, and whose work was done before the fork's own began."""
    paths = session.files.project.main_transcripts(changed_since=total["start"] / 1000)
    others = (path for path in paths if path != session.files.path and files.holds(path, b"%d" % total["start"]))
    return [
        theirs["usage"]
        for path in others
        for theirs in session.other(path).conversation().totals
        if theirs["start"] == total["start"]
        and theirs["session"] != total["session"]
        and (clock.seconds(theirs["closed"]) or 0) <= forked
    ]


def _by_kind(usage: list[Json]) -> list[int]:
    return [sum(entry[kind] for entry in usage) for kind in TOKEN_KINDS]
