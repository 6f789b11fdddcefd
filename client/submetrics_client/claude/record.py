"""A record: one call's totals so far, with the fields of a line."""

from __future__ import annotations

import time

from .. import clock, files
from ..log.fields import COUNTED, FIELDS, FORMAT_VERSION, TOKEN_KINDS
from ..log.usage import UsageSum
from . import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .agent import Agent
    from .origin import Origin
    from .response import Response
    from .session import Session


def record_of(session: Session, agent: Agent, origin: Origin, status: str, response: Response | None = None) -> Json:
    """Build it from as much of the transcript as has been read. `status` may also be `running`."""
    totals = agent.totals
    compactions = session.compactions(agent)
    accuracy = _accuracy(agent, status, response, compactions)
    is_counted = accuracy in COUNTED
    usage = _usage(agent, compactions or []) if is_counted else response.usage if response else []
    sums = {name: sum(entry[name] for entry in usage) for name in (*TOKEN_KINDS, "requests")}
    reported = response.total_tokens if response else None
    reported_ms = response.duration_ms if response else None
    finished = totals.time.last_active or (origin.is_late and files.stat(agent.meta_path).changed) or time.time()
    values = {
        "ts": clock.stamp(finished),
        "session": session.id,
        "cwd": origin.cwd,
        "model": messages.short_name(totals.model or (response and response.model) or origin.model),
        "subagent_type": origin.subagent_type,
        "skill": origin.tag,
        "description": origin.description,
        "total_tokens": sum(sums[kind] for kind in TOKEN_KINDS) if is_counted else reported,
        "duration_ms": totals.time.duration_ms if is_counted or reported_ms is None else reported_ms,
        "v": FORMAT_VERSION,
        "agent_id": agent.id,
        "parent_agent_id": origin.parent_id,
        "part": 1,
        "status": status,
        "attributed_skill": origin.skill,
        "attributed_by": origin.attributed_by,
        "project": origin.project,
        "prompt_id": origin.prompt_id,
        **(sums if is_counted or usage else dict.fromkeys(sums)),
        "context_tokens": totals.context_tokens if is_counted else reported,
        "accuracy": accuracy,
        "usage": usage,
        "transcript_bytes": 0 if compactions is None else agent.size,  # so that a sweep tries again
        "skill_version": origin.skill_version,
    }
    return {field.name: values[field.name] for field in FIELDS}


def _usage(agent: Agent, compactions: list[Json]) -> list[Json]:
    with_models = ({**entry, "model": entry["model"] or agent.totals.model} for entry in compactions)
    return UsageSum([*agent.totals.usage.entries(), *with_models]).entries()


def _accuracy(agent: Agent, status: str, response: Response | None, compactions: list[Json] | None) -> str:
    # No request is believable only of a call that visibly began and never got an answer.
    spent_nothing = agent.totals.time.started is not None and status != "completed" and not agent.is_short
    if not agent.totals.requests and not spent_nothing:
        return "reported" if response and response.total_tokens is not None else "unknown"
    lacks_last_rows = status in ("completed", "failed") and not agent.ending
    return "lower_bound" if agent.is_short or lacks_last_rows or compactions is None else "exact"
