"""The records of the subagent whose end an event reports."""

from __future__ import annotations

import os
import time

from .agent import FLUSH_WAIT_S, Agent
from .calls import whole_call
from .messages import AGENT_TOOLS
from .origin import origin_of
from .record import record_of, records_by_part
from .setups import setup_fields
from .work import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .event import Event
    from .reported import Reported
    from .session import Session


def call_ended_by(session: Session, event: Event) -> Call | None:
    if event.name == "SubagentStop":
        return _stopped(session, event)
    if event.tool_name not in AGENT_TOOLS:
        event.faults.append(f"unknown tool: {event.tool_name}")
        return None
    return _returned(session, event) if event.name == "PostToolUse" else _failed(session, event)


def _stopped(session: Session, event: Event) -> Call | None:
    """Lines are never edited. If this event knows too little, the call waits for a later one."""
    if not event.agent_id:
        event.faults.append("a SubagentStop names no agent")
        return None
    agent = session.agent(event.agent_id, event.agent_transcript_path)
    if not agent.meta or agent.is_helper:  # an internal helper, or a release whose PostToolUse has the description
        return None
    agent.read_to_ending(_flushed_by(session, agent))
    call = _call(session, agent, agent.ending or "completed", event)
    knows_too_little = not agent.totals.requests or (call.record["description"] is None and agent.tool_use_id)
    return None if knows_too_little and agent.gets_a_response and agent.id not in event.running else call


def _returned(session: Session, event: Event) -> Call | None:
    from .reported import Reported

    reported = Reported(event.reported)
    agent_id = reported.agent_id or session.files.agent_started_by(event.tool_use_id)
    if reported.is_launch:
        if not agent_id or (agent := session.agent(agent_id)).meta:
            return None
        agent.read()  # a quick one can have stopped already, before it had a description
        return _call(session, agent, agent.ending, event) if agent.ending else None

    if agent_id := agent_id or session.files.agent_described_as(event.asked.get("description")):
        agent = session.agent(agent_id)
    else:
        agent = Agent.at("", event.tool_use_id or os.urandom(8).hex(), session.context)
    last_request_tokens = reported.total_tokens if reported.status == "interrupted" else None
    agent.read_to_ending(0 if reported.is_remote else _flushed_by(session, agent), last_request_tokens)
    return _call(session, agent, agent.ending or reported.status, event, reported)


def _failed(session: Session, event: Event) -> Call | None:
    if not (agent_id := session.files.agent_started_by(event.tool_use_id)):  # nothing ran
        return None
    agent = session.agent(agent_id)
    agent.read_to_ending(_flushed_by(session, agent))
    status = "interrupted" if event.is_interrupt or agent.ending == "interrupted" else "failed"
    return _call(session, agent, status, event)


def _call(session: Session, agent: Agent, status: str, event: Event, reported: Reported | None = None) -> Call:
    home, whole = whole_call(session, agent)
    origin = origin_of(home, whole, event)
    record = record_of(home, whole, origin, status, reported, setup_fields(home, origin, whole.meta, is_late=False))
    call = Call(agent.id, agent.size, records_by_part(whole, record))
    call.own, call.whole = agent, whole
    return call


def _flushed_by(session: Session, agent: Agent) -> float:
    """Do not wait for rows in a session that keeps no transcripts."""
    is_unrecorded = "spawnDepth" in agent.meta and not any(map(os.path.exists, (agent.path, session.files.path or "")))
    return 0 if is_unrecorded else time.time() + FLUSH_WAIT_S
