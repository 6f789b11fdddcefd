"""What a subagent's files amount to: whether they are a call, whose it is, and whether it has ended."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .agent import Agent
    from .session import Session


def whole_call(session: Session, agent: Agent, *, is_cut_off: bool = False) -> tuple[Session, Agent]:
    """The session that started it, and all that it did. Other files are sought only on a sign that there are some."""
    if agent.path == session.files.path and session.files.is_pane:
        from .teammates import lead_of

        lead = lead_of(session.files, agent.first_row)
        return session.other(lead) if lead else session, agent
    is_moved = not agent.has_beginning or agent.home not in (None, session.files.id)
    if agent.size and (is_moved or is_cut_off or agent.totals.time.was_resumed or agent.is_turn_of_teammate):
        from .joins import join

        return join(session, agent)
    return session, agent


def is_leftover(session: Session, agent: Agent, *, is_over: bool) -> bool:
    """`/clear` copies the meta file of an earlier session's subagent, without its transcript."""
    if agent.size or not agent.meta:
        return False
    if os.path.islink(agent.path):  # to a transcript that has expired
        return True
    # A forked skill that has just begun looks the same, as it names no tool use and has no rows yet.
    if os.path.exists(session.files.path or "") and (agent.tool_use_id or agent.is_finished or is_over):
        launches = session.conversation().launches
        return agent.tool_use_id not in launches.dispatches and not launches.of(agent)
    return any(map(os.path.exists, session.files.project.transcripts_of(agent.id)))


def is_warm_up(session: Session, agent: Agent) -> bool:
    """2.0 and early 2.1 send each kind of subagent a request at the start. Some releases keep only its answer."""
    if agent.meta or not agent.has_beginning:
        return False
    is_lone_answer = agent.first_row.get("type") == "assistant" and len(agent.totals.requests) == 1
    return (agent.task == "Warmup" or is_lone_answer) and agent.id not in session.conversation().launches.by_task


def status_of(session: Session, agent: Agent, *, is_over: bool) -> str | None:
    """How a subagent ended, by what has been read of it. None while it may run."""
    if agent.ending:
        return agent.ending
    if agent.may_have_ended and (agent.is_finished or session.conversation().launches.has_completed(agent)):
        return "completed"
    awaits_response = not agent.size and agent.gets_a_response
    return "interrupted" if is_over or (agent.is_finished and not awaits_response) else None
