"""Claude Code's own total for a session, which it writes when the session is left.

The record states the total. What is left of it after our other lines is worked out when the log is read.
"""

from __future__ import annotations

from .. import clock, files, values
from ..log.lines import counted_fields, line_with
from ..log.usage import UsageSum, tokens
from .agent import Agent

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
    since = total["start"] / 1000
    inherited = _inherited(session, total)
    usage = UsageSum(total["usage"])
    usage.add(inherited or (), -1)
    apart = _calls_apart(session, since, running)
    ours = {
        each: path
        for each, path in session.files.transcripts().items()
        if _is_ours(session, session.files.opening_row(path))
    }
    stretches = session.conversation().stretches
    covered = [
        each
        for each in stretches.all[stretches.copied :]
        if (each["started"] or 0) >= since and each["position"] < total["position"]
    ]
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
    conversation, prompts, on_disk = (
        session.conversation(),
        {each["prompt"] for each in stretches},
        session.files.transcripts(),
    )
    launches = (each for each in conversation.launches.items() if each[1]["is_agent"] and each[0] not in on_disk)
    return [
        name
        for name, launch in launches
        if launch["prompt"] in prompts and launch["tool_use"] in conversation.dispatches
    ]


def _last_request(agent: Agent) -> tuple[str, int]:
    """Its id, and the `context_tokens` that one of its lines must have. Zero if the end of its file does not say."""
    agent.reader.rows.position = max(0, files.stat(agent.path).size - TAIL_BYTES)
    agent.read()
    return agent.id, 0 if agent.totals.placeholders else agent.totals.context_tokens


def _inherited(session: Session, total: Json) -> list[Json] | None:
    """A fork's total starts from the last one that its parent had written. None if that cannot be found."""
    stretches = session.conversation().stretches
    copies = stretches.all[: stretches.copied]
    # A fork of a session that was just compacted starts with that compaction, and has no stretch to show for it.
    opening = session.files.opening_row(session.files.path)
    compacted = opening.get("subtype") == "compact_boundary" and "timestamp" in opening
    last_copied = copies[-1]["latest"] if copies else compacted and opening["timestamp"]
    if (clock.seconds(last_copied) or 0) < total["start"] / 1000:
        return []
    ids, boundary = {stretch["id"] for stretch in copies}, values.text(opening.get("uuid")) if compacted else None
    candidates = []
    for path in session.files.project.main_transcripts(changed_since=total["start"] / 1000):
        if path != session.files.path and files.holds(path, str(total["start"]).encode()):
            # A total was written before the fork if the work before it was copied, or was compacted away.
            other = session.other(path).conversation()
            if boundary and files.holds(path, boundary.encode()):
                ids |= {each["id"] for each in other.stretches.all if (each["latest"] or "") < opening["timestamp"]}
            candidates += [
                theirs
                for theirs in other.totals
                if theirs["start"] == total["start"]
                and theirs["session"] != total["session"]
                and theirs["stretch"] in ids
            ]
    if not candidates:
        return None if stretches.has_sure_copies or compacted else []
    # A total has no time. One that leaves no room for the fork's own work was written after the fork.
    own = (each["sum"]["usage"] for each in stretches.all[stretches.copied :] if each["position"] < total["position"])
    room = _tokens(total["usage"]) - sum(map(_tokens, own))
    fitting = [theirs["usage"] for theirs in candidates if _tokens(theirs["usage"]) <= room]
    return max(fitting, key=_tokens, default=None)


def _tokens(usage: list[Json]) -> int:
    return sum(map(tokens, usage))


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
