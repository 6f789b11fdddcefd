"""Finding what the log lacks of a session's main conversation and of its totals."""

from __future__ import annotations

from .. import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from ..claude.session import Session
    from ..log.places import Places
    from ..values import Json
    from .memory import Memory


def main_records(
    places: Places, session: Session, logged: dict[str, int], memory: Memory, *, is_over: bool, running: Container[str]
) -> list[Json]:
    """`logged` says how much of the transcript had been read for each line of the session."""
    conversation, records = session.conversation(), []
    stretches = [] if session.is_pane else conversation.stretches.all  # a pane's work is a call of its lead's
    doubtful = [each for each in stretches[: conversation.stretches.copied] if each["id"] not in logged]
    for stretch in _copies(places, session, [each for each in doubtful if each["id"] not in memory.elsewhere]):
        memory.elsewhere[stretch["id"]] = stretch["position"]

    for stretch in stretches:
        if stretch["id"] not in memory.elsewhere and stretch["position"] > logged.get(stretch["id"], -1):
            from ..claude.main import stretch_record

            # The files of a skill are checked more strictly for a turn that did not end just now.
            is_late = is_over or stretch["prompt"] != conversation.prompt
            records.append(stretch_record(session, stretch, is_over=is_over, is_late=is_late))
    for total in conversation.latest_totals():
        from ..claude.bill import total_id, total_record

        if total["position"] > logged.get(total_id(total), -1):
            records.append(total_record(session, total, running))
    return records


def _copies(places: Places, session: Session, doubtful: list[Json]) -> list[Json]:
    """Those that another session made. They come first, so the last one that is found elsewhere settles it."""
    if not doubtful:
        return []
    others = session.project.main_transcripts(changed_since=doubtful[0]["started"] or 0)
    count = 0
    for path, mark in ((places.main.log, "id"), *((path, "row") for path in others if path != session.path)):
        marks = [(each[mark] or each["id"]).encode() for each in doubtful]
        if count < len(marks) and files.holds(path, marks[count]):
            count = next(number for number in range(len(marks), 0, -1) if files.holds(path, marks[number - 1]))
    return doubtful[:count]
