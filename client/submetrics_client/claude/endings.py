"""Whether and how a subagent has ended: by an event about it, or by its files alone."""

from __future__ import annotations

import os
import time

from .. import files, values
from .agent import FLUSH_WAIT_S, Agent
from .messages import AGENT_TOOLS
from .origin import Origin, origin_of
from .record import record_of, records_at_pauses
from .rows import Rows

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


def records_if_ended(session: Session, agent: Agent, over_before: float) -> list[Json] | None:
    """The last has its totals. There are none if it is no call, and None while it may run.

    A subagent last active before the time `over_before` has lost its Claude Code, and so has ended.
    """
    written, noted = files.stat(agent.path).changed, files.stat(agent.meta_path).changed
    is_over = (written or noted) < over_before
    is_pane = agent.path == session.path  # its turn has ended, or there would be no sweep
    agent.read_to_ending(max(written, noted) + SETTLE_S if is_over or agent.is_finished or is_pane else 0)
    if agent.is_helper or is_warm_up(session, agent):
        return [_side_record(session, agent)] if agent.totals.requests else []
    if (is_over or agent.is_finished) and is_leftover(session, agent):
        return []
    session, agent = whole_call(session, agent, is_cut_off=is_over and not agent.ending)
    status = status_of(session, agent, is_over=is_over)
    if not status:
        return None
    record = record_of(session, agent, origin_of(session, agent), status)
    return [*records_at_pauses(agent, record), record]


def whole_call(session: Session, agent: Agent, *, is_cut_off: bool = False) -> tuple[Session, Agent]:
    """The session that started it, and all that it did. Other files are sought only on a sign that there are some."""
    if agent.path == session.path and session.is_pane:
        from .teammates import lead_of

        return lead_of(session, agent.first_row), agent
    is_moved = not agent.has_beginning or agent.home not in (None, session.id)
    if agent.size and (is_moved or is_cut_off or agent.totals.time.was_resumed or agent.is_turn_of_teammate):
        from .copies import join

        return join(session, agent)
    return session, agent


def is_leftover(session: Session, agent: Agent) -> bool:
    """`/clear` copies the meta file of an earlier session's subagent, without its transcript."""
    if agent.size or not agent.meta:
        return False
    if os.path.islink(agent.path):  # to a transcript that has expired
        return True
    if os.path.exists(session.path or ""):
        conversation = session.conversation()
        return agent.tool_use_id not in conversation.dispatches and not conversation.launch_of(agent)
    return any(map(os.path.exists, session.project.transcripts_of(agent.id)))


def is_warm_up(session: Session, agent: Agent) -> bool:
    """2.0 and early 2.1 send each kind of subagent a request at the start. Some releases keep only its answer."""
    if agent.meta or not agent.has_beginning:
        return False
    is_lone_answer = agent.first_row.get("type") == "assistant" and len(agent.totals.requests) == 1
    return (agent.task == "Warmup" or is_lone_answer) and agent.id not in session.conversation().launches


def status_of(session: Session, agent: Agent, *, is_over: bool) -> str | None:
    """How a subagent ended, by what has been read of it. None while it may run."""
    if agent.ending:
        return agent.ending
    if agent.may_have_ended and (agent.is_finished or session.conversation().has_completed(agent)):
        return "completed"
    awaits_response = not agent.size and agent.gets_a_response
    return "interrupted" if is_over or (agent.is_finished and not awaits_response) else None


def _side_record(session: Session, agent: Agent) -> Json:
    """What Claude Code spent for itself, in a release that gave it a transcript."""
    origin = Origin()
    origin.cwd, origin.branch = agent.totals.cwd, values.text(agent.first_row.get("gitBranch"))
    origin.project = session.repository_of(origin.cwd)
    record = record_of(session, agent, origin, "interrupted")  # so that the lack of an ending casts no doubt
    return {**record, "session": agent.home or session.id, "status": "completed", "kind": "side", "causes": {}}


def _stopped(session: Session, event: Event) -> Json | None:
    """Lines are never edited. If this event knows too little, the call waits for a later one."""
    if not event.agent_id:
        event.faults.append("a SubagentStop names no agent")
        return None
    agent = session.agent(event.agent_id, event.agent_transcript_path)
    if not agent.meta or agent.is_helper:  # an internal helper, or a release whose PostToolUse has the description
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
    agent = agent or Agent(event.tool_use_id or os.urandom(8).hex(), [""], Rows(None))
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
    session, agent = whole_call(session, agent)
    return record_of(session, agent, origin_of(session, agent, event), status, response)


def _flushed_by(session: Session, agent: Agent) -> float:
    """Do not wait for rows in a session that keeps no transcripts."""
    is_unrecorded = "spawnDepth" in agent.meta and not any(map(os.path.exists, (agent.path, session.path or "")))
    return 0 if is_unrecorded else time.time() + FLUSH_WAIT_S
