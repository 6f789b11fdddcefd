"""A record: one call's totals so far, with the fields of a line."""

from __future__ import annotations

import time

from . import clock, files, values
from .claude import messages
from .claude.origin import Origin
from .project import project_of
from .usage import KINDS, Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .claude.agent import Agent
    from .claude.event import Event
    from .claude.response import Response
    from .claude.session import Session
    from .values import Json

FORMAT_VERSION = 1


def record_of(
    session: Session, agent: Agent, status: str, event: Event | None = None, response: Response | None = None
) -> Json:
    """Build the record from as much of the transcript as has been read."""
    transcript = agent.transcript
    origin = Origin(session, agent, event)
    accuracy = _accuracy(agent, status, response)
    is_counted = accuracy in ("exact", "lower_bound")
    entries = usage_of(session, agent).entries() if is_counted else Usage(response.shares if response else ()).entries()
    sums = {name: sum(entry[name] for entry in entries) for name in (*KINDS, "requests")}
    reported = response.total_tokens if response else None
    reported_ms = response.duration_ms if response else None
    finished = transcript.last_active or (not event and files.stat(agent.meta_path)[1]) or time.time()
    project = origin.cwd and values.text(project_of(origin.cwd))
    return {
        "ts": clock.stamp(finished),
        "session": session.id,
        "cwd": origin.cwd,
        "model": messages.short_name(transcript.model or (response and response.model) or origin.model),
        "subagent_type": origin.subagent_type,
        "skill": origin.tag,
        "description": origin.description,
        "total_tokens": sum(sums[kind] for kind in KINDS) if is_counted else reported,
        "duration_ms": transcript.duration_ms if is_counted or reported_ms is None else reported_ms,
        "v": FORMAT_VERSION,
        "agent_id": agent.id,
        "parent_agent_id": origin.parent_id,
        "part": 1,
        "status": status,
        "attributed_skill": origin.skill,
        "attributed_by": origin.attributed_by,
        "project": project,
        "prompt_id": origin.prompt_id,
        **(sums if is_counted or entries else dict.fromkeys(sums)),
        "context_tokens": transcript.context_tokens if is_counted else reported,
        "accuracy": accuracy,
        "usage": entries,
        "transcript_bytes": transcript.size,
        "skill_version": origin.skill_version(project),
    }


def usage_of(session: Session, agent: Agent) -> Usage:
    compactions = (
        ((model or agent.transcript.model, speed, region, band), counts)
        for (model, speed, region, band), counts in session.compactions(agent.id)
    )
    return Usage([*agent.transcript.usage.shares(), *compactions])


def _accuracy(agent: Agent, status: str, response: Response | None) -> str:
    transcript = agent.transcript
    # No request is believable only of a call that visibly began and never got an answer.
    spent_nothing = transcript.started is not None and status != "completed" and not transcript.is_short
    if not transcript.requests and not spent_nothing:
        return "reported" if response and response.total_tokens is not None else "unknown"
    lacks_last_rows = status != "interrupted" and not transcript.ending
    return "lower_bound" if transcript.is_short or lacks_last_rows else "exact"
