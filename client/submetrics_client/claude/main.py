"""The records of the main conversation."""

from __future__ import annotations

from .. import clock
from .origin import origin_of_stretch
from .record import budget_fields, counted_fields, line_with
from .stretches import is_short

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .session import Session


def stretch_record(session: Session, stretch: Json, *, is_over: bool, is_late: bool) -> Json:
    """Unless the session `is_over`, its turn has ended, so a stretch that is still open awaits its last rows."""
    is_unfinished = is_open(session, stretch)
    fields = {**counts_of_stretch(stretch), "transcript_bytes": stretch["position"]}
    if is_unfinished and not is_over:
        fields.update(accuracy="lower_bound", transcript_bytes=0)  # zero, so that a sweep tries again
    return line_with(
        session=stretch["session"] or session.id,
        agent_id=stretch["id"],
        status=stretch["status"] or ("interrupted" if is_unfinished and is_over else "completed"),
        kind="main",
        causes=stretch["causes"],
        start_context_tokens=stretch["context"],
        **budget_fields(stretch["sum"]),
        **fields,
        **origin_of_stretch(session, stretch, is_late=is_late).fields(),
    )


def is_open(session: Session, stretch: Json) -> bool:
    return not stretch["status"] and not stretch["is_answered"] and stretch is session.conversation().stretches.all[-1]


def counts_of_stretch(stretch: Json) -> Json:
    counts, ended = stretch["sum"], clock.seconds(stretch["latest"]) or stretch["started"] or 0
    return {
        "ts": clock.stamp(ended),
        "started_ms": clock.milliseconds(stretch["started"]),
        "duration_ms": round(max(0, ended - (stretch["started"] or ended)) * 1000),
        "accuracy": "lower_bound" if is_short(counts) else "exact",
        **counted_fields(counts["usage"], counts["model"], counts["context_tokens"]),
    }
