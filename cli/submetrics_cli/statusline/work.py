"""What a session has used so far. It comes from the transcripts, so it includes what still runs."""

from __future__ import annotations

from submetrics_collector import cache, files
from submetrics_collector.log.usage import UsageSum
from submetrics_ledger.limits import facts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from submetrics_collector.claude.layout import SessionFiles
    from submetrics_collector.claude.work import Item
    from submetrics_collector.context import Context
    from submetrics_collector.values import Json


def work_of(found: SessionFiles, context: Context, state: str) -> Json:
    """`members` has a list for each stretch and call. It is kept in `state`, and only what has grown is read."""
    work = _work_in(found, found.id, context, f"{state}/status-line", state)
    if not work.get("teams"):
        return work
    from submetrics_collector.claude.teammates import panes_of

    panes = panes_of(found, work["teams"])
    of_panes = (_work_in(each, found.id, context, f"{state}/status-line-{each.id}", None)["members"] for each in panes)
    calls = {name: each for members in of_panes for name, each in members.items()}
    return {**work, "members": work["members"] | calls}


def _work_in(found: SessionFiles, session_id: str, context: Context, path: str, state: str | None) -> Json:
    """What these files hold of that session's work."""
    sizes = {each: files.stat(each).size for each in (found.path or "", *found.transcripts().values())}
    work = cache.load(path) or {"members": {}, "known": {}}
    if work.get("sizes") == sizes:
        return work
    from submetrics_collector.claude.fold import Fold
    from submetrics_collector.claude.session import Session

    fold = Fold(Session(found, context, state))
    fold.advance(work["known"])
    new = fold.work()
    own = (*new.stretches, *(each for each in new.calls if each.record["session"] == session_id))
    work["members"] |= {each.record["agent_id"]: _members(each) for each in own}
    work["members"] = {name: each for name, each in work["members"].items() if name not in new.copies}
    work["known"] |= {each.name: each.size for each in (*new.stretches, *new.calls, *new.helpers) if each.size}
    work |= {"is_fork": bool(new.copies), "teams": new.teams, "sizes": None if found.faults else sizes}
    cache.save(path, work)
    if found.path in found.faults:
        raise OSError(found.faults[found.path])  # if the time was up, the next line goes on from here
    return work


def _members(item: Item) -> list[Json]:
    """One for each part, as a stretch may change its skill. A record holds the totals so far."""
    whole = {
        "is_short": item.record["accuracy"] != "exact",
        "is_running": item.record["status"] == "running",
        "is_in_pane": "billed_in" in item.record,
    }
    members, before = [], UsageSum().entries()
    for record in item.records if item.record["kind"] == "main" else [item.record]:
        usage = UsageSum(record["usage"])
        usage.add(before, -1)
        members.append({**facts_of(record), **whole, "usage": usage.entries()})
        before = record["usage"]
    return members
