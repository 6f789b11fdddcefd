"""The records that an event about one subagent yields."""

from __future__ import annotations

import os
import time

from .claude.agent import FLUSH_WAIT_S, Agent
from .record import record_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .claude.event import Event
    from .claude.response import Response
    from .claude.session import Session
    from .values import Json


def stopped(session: Session, event: Event) -> list[Json]:
    """Part 1 is never mended, so a stop that knows too little leaves the call to what follows."""
    if not event.agent_id:
        event.faults.append("a SubagentStop names no agent")
        return []
    agent = session.agent(event.agent_id, event.agent_transcript_path)
    if not agent.meta:  # an internal helper, or a release whose PostToolUse has the description
        return []
    agent.read_to_ending(_flushed_by(session, agent))
    record = _record(session, agent, agent.transcript.ending or "completed", event)
    knows_too_little = not agent.transcript.requests or (record["description"] is None and agent.tool_use_id)
    return [] if knows_too_little and agent.gets_a_response and agent.id not in event.running else [record]


def returned(session: Session, event: Event) -> list[Json]:
    from .claude.response import Response

    response = Response(event.tool_response)
    agent = session.agent(response.agent_id) if response.agent_id else session.agent_started_by(event.tool_use_id)
    if response.is_launch:
        if not agent or agent.meta:
            return []
        agent.transcript.read()  # a quick one can have stopped already, before it had a description
        return [_record(session, agent, agent.transcript.ending, event)] if agent.transcript.ending else []

    agent = agent or session.agent_described_as(event.asked.get("description"))
    agent = agent or Agent(event.tool_use_id or os.urandom(8).hex(), None)
    last_request_tokens = response.total_tokens if response.status == "interrupted" else None
    agent.read_to_ending(0 if response.is_remote else _flushed_by(session, agent), last_request_tokens)
    return [_record(session, agent, agent.transcript.ending or response.status, event, response)]


def failed(session: Session, event: Event) -> list[Json]:
    agent = session.agent_started_by(event.tool_use_id)
    if not agent:  # nothing ran
        return []
    agent.read_to_ending(_flushed_by(session, agent))
    status = "interrupted" if event.is_interrupt or agent.transcript.ending == "interrupted" else "failed"
    return [_record(session, agent, status, event)]


def _record(session: Session, agent: Agent, status: str, event: Event, response: Response | None = None) -> Json:
    if agent.transcript.size and not agent.transcript.has_beginning:
        from .claude.pieces import join

        session, agent = join(session, agent)
    return record_of(session, agent, status, event, response)


def _flushed_by(session: Session, agent: Agent) -> float:
    """Do not wait for rows in a session that keeps no transcripts."""
    is_unrecorded = "spawnDepth" in agent.meta and not any(map(os.path.exists, (agent.path, session.path or "")))
    return 0 if is_unrecorded else time.time() + FLUSH_WAIT_S
