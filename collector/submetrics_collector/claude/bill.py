"""Claude Code's own total for a session, which it writes when the session is left.

The record states the total. What is left of it after our other lines is worked out when the log is read.
"""

from __future__ import annotations

import itertools

from .. import clock, files, values
from ..log.lines import counted_fields, line_with
from ..log.usage import UsageSum
from .agent import Agent
from .inheritance import inherited_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from ..values import Json
    from .session import Session

TAIL_BYTES = 16 * 1024


def total_id(total: Json) -> str:
    """A total runs on over resumes, and starts again after a kill."""
    return f"total-{total['start']}"


def total_record(session: Session, total: Json, running: Container[str]) -> Json:
    """`running` names the subagents that may yet go on in another session."""
    stretches = session.conversation().stretches
    own = stretches.all[stretches.copied : total["stretches"]]
    covered = list(itertools.dropwhile(lambda each: (each["started"] or 0) < total["start"] / 1000, own))
    # The clock may have gone back since the total began.
    times = (clock.seconds(part["latest"]) for each in covered for part in (*each["parts"], each))
    since = min([total["start"] / 1000, *filter(None, (*times, *(each["started"] for each in covered)))])
    inherited = inherited_by(session, total, lambda: _spent_here(session, own, since))
    usage = UsageSum(total["usage"])
    usage.add(inherited or (), -1)
    apart = _calls_apart(session, since, running)
    ours = {
        each: path
        for each, path in session.files.transcripts().items()
        if _is_ours(session, session.files.opening_row(path))
    }
    last_requests = dict(
        _last_request(Agent.at(ours[each], each, session.context)) for each in ours if each not in apart
    )
    facts = {
        "since": clock.stamp(since),
        "usage": _as_logged(session, usage.entries()),
        "calls": apart,
        "subagents": len(ours),
        "last_requests": {**dict.fromkeys(_lost_calls(session, covered), 0), **last_requests},
        "stretches": 0 if session.files.is_pane else len(covered),
        "is_own": inherited is not None,
    }
    cwd = values.text(session.files.opening_row(session.files.path).get("cwd")) or session.files.cwd
    return line_with(
        ts=clock.stamp(max(since, clock.seconds(total["closed"]) or 0)),
        session=total["session"] or session.files.id,
        cwd=cwd,
        project=session.repository_of(cwd),
        agent_id=total_id(total),
        accuracy="exact",
        transcript_bytes=total["position"],
        kind="side",
        session_total=facts,
        **counted_fields([], None, None),
    )


def _lost_calls(session: Session, stretches: list[Json]) -> list[str]:
    """The subagents that these started, and whose files are gone."""
    ids, on_disk = {each["id"] for each in stretches}, session.files.transcripts()
    started = session.conversation().launches.subagents().items()
    return [name for name, asked in started if asked.get("stretch") in ids and name not in on_disk]


def _last_request(agent: Agent) -> tuple[str, int]:
    """Its id, and the `context_tokens` that one of its lines must have. Zero if the end of its file does not say."""
    agent.reader.rows.position = max(0, files.stat(agent.path).size - TAIL_BYTES)
    agent.read()
    return agent.id, 0 if agent.totals.placeholders else agent.totals.context_tokens


def _spent_here(session: Session, stretches: list[Json], since: float) -> list[Json]:
    agents = (Agent.at(path, agent_id, session.context) for agent_id, path in session.files.transcripts().items())
    usages = (*(each["sum"]["usage"] for each in stretches), *(_billed_here(session, each, since) for each in agents))
    return [entry for usage in usages for entry in usage]


def _calls_apart(session: Session, since: float, running: Container[str]) -> dict[str, list[Json]]:
    """For each call that this total covers only in part, or that another session's lines hold, the part covered."""
    calls = {}
    for agent_id, path in session.files.transcripts().items():
        opening = session.files.opening_row(path)
        is_ours = _is_ours(session, opening)
        is_whole = is_ours and agent_id not in running and (clock.seconds(opening.get("timestamp")) or since) >= since
        if opening and (
            path == session.files.path or not is_whole or len(session.files.project.transcripts_of(agent_id)) > 1
        ):
            usage = _billed_here(session, Agent.at(path, agent_id, session.context), since)
            if usage or is_ours:
                calls[agent_id] = usage
    return calls


def _is_ours(session: Session, opening: Json) -> bool:
    return (
        opening.get("sessionId") == session.files.id and not opening.get("parentUuid") and not opening.get("agentName")
    )


def _billed_here(session: Session, agent: Agent, since: float) -> list[Json]:
    agent.keeps = lambda row: (
        row.get("sessionId") == session.files.id and (clock.seconds(row.get("timestamp")) or since) >= since
    )
    agent.read()
    return agent.totals.usage.entries()


def _as_logged(session: Session, entries: list[Json]) -> list[Json]:
    """The total names a model as it was asked for, which behind a gateway is not the name in our lines."""
    names = dict(session.conversation().models)
    if any(entry["model"] not in names and "claude" not in (entry["model"] or "") for entry in entries):
        for agent_id in session.files.transcripts():
            totals = session.opening(agent_id).totals
            names.setdefault(str(totals.last and totals.last.row.get("requestedModel")), totals.model)
    return [{**entry, "model": names.get(entry["model"]) or entry["model"]} for entry in entries]
