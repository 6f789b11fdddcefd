"""Asking the daemon what the budget says to an event. If no verdict comes, the work goes on."""

from __future__ import annotations

import os

from . import files
from .claude import dispatch
from .claude.messages import BUDGET_OPENING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .claude.event import Event
    from .claude.layout import SessionFiles
    from .context import Context
    from .log.places import Places
    from .values import Json

VERDICT_WAIT_S = 1.0


def answer(
    places: Places, session: SessionFiles, event: Event, context: Context, ask: Callable[[Json, float], Json]
) -> Json:
    """What the hook is to print."""
    work, config = dispatch.started_by(event, session, context), event.budget_config
    skill = dispatch.skill_named_by(event) if work else None
    check = {"op": "check", "session": session.id, **dispatch.moment_of(event), **work, "skill": skill}
    reply = ask(check, VERDICT_WAIT_S)
    fault = _fault(reply)
    # Claude Code does not show the user what a hook says to a subagent's event.
    if fault and config and not event.agent_id and _is_first_time(places, session):
        reply["for_user"] = f"{BUDGET_OPENING}{config} sets a limit, but {fault}. `submetrics doctor` says what to do."
    return dispatch.answer_to(event, reply)


def _fault(reply: Json) -> str | None:
    if not reply:
        return "no daemon answers, so nothing is limited"
    if not reply.get("ok"):
        return "the daemon is of another release, and does not apply it"
    return None if reply.get("has_budget") else "the daemon does not apply it"


def _is_first_time(places: Places, session: SessionFiles) -> bool:
    try:
        os.close(files.open_private(f"{places.session(session.id)}/warned-unapplied", os.O_WRONLY | os.O_EXCL))
    except OSError:
        return False
    return True
