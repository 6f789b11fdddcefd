"""What a session has used so far. It comes from the transcripts, so it includes what still runs."""

from __future__ import annotations

from submetrics_client import cache, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from submetrics_client.claude.session import Session
    from submetrics_client.values import Json


def work_of(session: Session) -> Json:
    """`main` lists the stretches and `subagents` the calls. A file is read again only when it has grown."""
    path = f"{session.state}/status-line"
    known, size = cache.load(path), files.stat(session.path or "").size
    work = dict(known) if known.get("size") == size else {"size": size, **_conversation(session)}
    work["subagents"] = {}
    try:
        for agent_id, transcript in session.transcripts().items():
            call, size = known.get("subagents", {}).get(agent_id, {}), files.stat(transcript).size
            is_known = call.get("size") == size
            work["subagents"][agent_id] = call if is_known else {"size": size, **_call(session, agent_id, transcript)}
    finally:  # if the time is up, the next line goes on from here
        if work != known:
            cache.save(path, work)
    return work


def _conversation(session: Session) -> Json:
    from submetrics_client.claude.origin import run_of_stretch
    from submetrics_client.claude.stretches import is_short, own_stretches

    conversation, main = session.conversation(), []
    for stretch in own_stretches(session):
        run, counts = run_of_stretch(session, stretch), stretch["sum"]
        names = {"skill": run.skill, "is_by_tag": run.is_by_tag, "prompt_id": run.prompt_id}
        main.append({**names, "began": stretch["started"] or 0, "usage": counts["usage"], "is_short": is_short(counts)})
    return {"main": main, "is_fork": conversation.stretches.has_sure_copies}


def _call(session: Session, agent_id: str, path: str) -> Json:
    from submetrics_client.claude.endings import whole_call
    from submetrics_client.claude.origin import origin_of

    agent = session.agent(agent_id, path)
    agent.read()
    home, agent = whole_call(session, agent)
    if home.id != session.id or agent.is_helper or not agent.totals.first:
        return {}
    origin, totals = origin_of(session, agent), agent.totals
    usage = [*totals.usage.entries(), *(session.compactions(agent) or ())]
    names = {"agent_id": agent.id, "skill": origin.skill, "prompt_id": origin.prompt_id}
    return {
        **names,
        "parent_agent_id": origin.parent_id,
        "is_by_tag": origin.is_by_tag,
        "began": totals.time.started or 0,
        "usage": usage,
        "is_short": agent.is_short,
        "has_ended": bool(agent.ending),
    }
