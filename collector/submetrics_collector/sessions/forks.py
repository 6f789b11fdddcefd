"""Telling which of a session's stretches count for another, from which it was forked."""

from __future__ import annotations

from .. import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ..claude.session import Session
    from ..values import Json


def copied_stretches(main_log: str, session: Session, known: Collection[str]) -> set[str]:
    """The ids of those that are not yet `known`."""
    conversation, own_path = session.conversation(), session.files.path
    stretches = conversation.stretches.all
    copied = [each for each in stretches[: conversation.stretches.copied] if each["id"] not in known]
    # When a session is first seen late in its life, a fork of it may have been logged already.
    doubtful = copied or [each for each in stretches if not known and each["prompt"] != conversation.prompt]
    if not doubtful:
        return set()
    from ..log.lookup import session_of

    def is_anothers(stretch: Json) -> bool:
        """Another hook may just have logged it for this session."""
        return session_of(main_log, stretch["id"]) not in (None, session.files.id)

    count = 0  # copies come first, so the last one that is found settles it
    if is_anothers(doubtful[0]):
        count = next(n for n in range(len(doubtful), 0, -1) if is_anothers(doubtful[n - 1]))
    ids = {each["id"] for each in doubtful[:count]}
    for path in session.files.project.main_transcripts(doubtful[0]["started"] or 0) if copied[count:] else ():
        if path != own_path and files.holds(path, (copied[count]["row"] or "").encode()):
            other = session.other(path).conversation().stretches
            if (other.age, path) < (conversation.stretches.age, own_path):
                ids.update(each["id"] for each in other.all)
    return ids & {each["id"] for each in doubtful}
