"""Whether and how a subagent has ended: by an event about it, or by its files alone."""

from __future__ import annotations

import os
import time

from .. import files
from .agent import FLUSH_WAIT_S, Agent
from .messages import AGENT_TOOLS
from .origin import origin_of
from .record import record_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .event import Event
    from .response import Response
    from .session import Session

SETTLE_S = 0.3  # after this long, a file that was being flushed is whole


def record_for_event(session: Session, event: Event) -> Json | None:
    if event.name == "SubagentStop":
        return _stopped(session, event)
    if event.tool_name not in AGENT_TOOLS:
        event.faults.append(f"unknown tool: {event.tool_name}")
        return None
    return _returned(session, event) if event.name == "PostToolUse" else _failed(session, event)


def record_if_ended(session: Session, agent: Agent, over_before: float) -> Json | None:
    """A subagent last active before the time `over_before` has lost its Claude Code, and so has ended."""
    written, noted = files.stat(agent.path).changed, files.stat(agent.meta_path).changed
    is_over = (written or noted) < over_before
    agent.read_to_ending(max(written, noted) + SETTLE_S if is_over or agent.is_finished else 0)
    if agent.size and not (agent.has_beginning and (agent.ending or not is_over)):
        from .pieces import join

        session, agent = join(session, agent)
    status = status_of(session, agent, is_over=is_over)
    return record_of(session, agent, origin_of(session, agent), status) if status else None


def status_of(session: Session, agent: Agent, *, is_over: bool) -> str | None:
    """How a subagent ended, by what has been read of it. None while it may run."""
    if agent.ending:
        return agent.ending
    if agent.may_have_ended and (agent.is_finished or session.conversation().outcomes.get(agent.id) == "completed"):
        return "completed"
    awaits_response = not agent.size and agent.gets_a_response
    return "interrupted" if is_over or (agent.is_finished and not awaits_response) else None


def _stopped(session: Session, event: Event) -> Json | None:
    """Lines are never edited. If this event knows too little, the call waits for a later one."""
    if not event.agent_id:
        event.faults.append("a SubagentStop names no agent")
        return None
    agent = session.agent(event.agent_id, event.agent_transcript_path)
    if not agent.meta:  # an internal helper, or a release whose PostToolUse has the description
        return None
    agent.read_to_ending(_flushed_by(session, agent))
    record = _record(session, agent, agent.ending or "completed", event)
    knows_too_little = not agent.totals.requests or (record["description"] is None and agent.tool_use_id)
    return None if knows_too_little and agent.gets_a_response and agent.id not in event.running else record


def _returned(session: Session, event: Event) -> Json | None:
    from .response import Response

    response = Response(event.tool_response)
    agent = session.agent(response.agent_id) if response.agent_id else session.agent_started_by(event.tool_use_id)
    if response.is_launch:
        if not agent or agent.meta:
            return None
        agent.read()  # a quick one can have stopped already, before it had a description
        return _record(session, agent, agent.ending, event) if agent.ending else None

    agent = agent or session.agent_described_as(event.asked.get("description"))
    agent = agent or Agent(event.tool_use_id or os.urandom(8).hex(), None)
    last_request_tokens = response.total_tokens if response.status == "interrupted" else None
    agent.read_to_ending(0 if response.is_remote else _flushed_by(session, agent), last_request_tokens)
    return _record(session, agent, agent.ending or response.status, event, response)


def _failed(session: Session, event: Event) -> Json | None:
    agent = session.agent_started_by(event.tool_use_id)
    if not agent:  # nothing ran
        return None
    agent.read_to_ending(_flushed_by(session, agent))
    status = "interrupted" if event.is_interrupt or agent.ending == "interrupted" else "failed"
    return _record(session, agent, status, event)


def _record(session: Session, agent: Agent, status: str, event: Event, response: Response | None = None) -> Json:
    if agent.size and not agent.has_beginning:
        from .pieces import join

        session, agent = join(session, agent)
    return record_of(session, agent, origin_of(session, agent, event), status, response)


def _flushed_by(session: Session, agent: Agent) -> float:
    """Do not wait for rows in a session that keeps no transcripts."""
    is_unrecorded = "spawnDepth" in agent.meta and not any(map(os.path.exists, (agent.path, session.path or "")))
    return 0 if is_unrecorded else time.time() + FLUSH_WAIT_S
