"""Completing a record: the totals so far of a call or a stretch, in the fields of a line."""

from __future__ import annotations

import time

from .. import clock
from ..log.fields import COUNTED
from ..log.lines import counted_fields, line_with
from ..log.names import short_name
from ..log.parts import RESUMES
from ..log.usage import UsageSum, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .agent import Agent
    from .origin import Origin
    from .reported import Reported
    from .session import Session


def record_of(
    session: Session,
    agent: Agent,
    origin: Origin,
    status: str,
    response: Reported | None = None,
    setup: Json | None = None,
) -> Json:
    """Build it from as much of the transcript as has been read. `status` may also be `running`."""
    totals, compactions = agent.totals, session.compactions(agent)
    accuracy = _accuracy(agent, status, response, compactions)
    model = totals.model or (response and response.model) or origin.model
    if accuracy in COUNTED:
        extra = compactions or []
        counts = counted_fields(UsageSum([*totals.usage.entries(), *extra]).entries(), model, totals.context_tokens)
        counts |= totals.causes.so_far(extra)
    else:
        counts = _reported_fields(response, model)
    return line_with(
        ts=clock.stamp(totals.time.last_active or time.time()),
        session=session.files.id,
        agent_id=agent.id,
        status=status,
        accuracy=accuracy,
        started_ms=clock.milliseconds(totals.time.started),
        transcript_bytes=0 if compactions is None else agent.size,  # zero, so that a sweep tries again
        billed_in=agent.home if agent.home == agent.id else None,  # a teammate in a pane is in its own session's total
        **_budget_fields(vars(totals)),
        **{"duration_ms": totals.time.duration_ms, **counts, **(setup or {})},
        **origin.fields(),
    )


def records_by_part(agent: Agent, record: Json) -> list[Json]:
    """Its record as of each midnight and change of branch, so that each gets a part, and then the record itself."""
    if record["accuracy"] not in COUNTED:
        return [record]
    records: list[Json] = []
    resumes: list[Json] = [] if agent.has_beginning else [{"ts": clock.stamp(agent.totals.time.started or 0)}]
    for pause in agent.totals.pauses:
        if pause["causes"] is not None:
            so_far = {**pause["causes"], "duration_ms": pause["duration_ms"], "transcript_bytes": 0}
            counts = counted_fields(pause["usage"], pause["model"], pause["context_tokens"]) | _on(pause["branch"])
            records.append({**record, "ts": clock.stamp(pause["ended"] or 0), **so_far, **counts, RESUMES: resumes})
        resumed = clock.stamp(clock.seconds(pause["resumed"]) or 0)
        resumes = [*resumes, {"ts": resumed, "usage": pause["usage"], "duration_ms": pause["duration_ms"]}]
    record = record | _on(agent.totals.branch)
    return [*records, {**record, RESUMES: resumes} if resumes else record]


def _on(own_branch: str | None) -> Json:
    return {"branch": own_branch, "pr": None} if own_branch else {}


def stretch_record(stretch: Json, session_id: str, origin: Origin, status: str, setup: Json) -> Json:
    """`stretch` may also be one of its earlier parts."""
    counts, ended = stretch["sum"], clock.seconds(stretch["latest"]) or stretch["started"] or 0
    is_short = counts["placeholders"] or counts["hides_requests"] or counts["unread"]
    figures = {"accuracy": "unknown", "model": short_name(counts["model"])}
    if not _has_no_count(counts["usage"], is_short=is_short):
        figures = counted_fields(counts["usage"], counts["model"], counts["context_tokens"])
        figures.update(accuracy="lower_bound" if is_short else "exact", **stretch["causes"])
    record = line_with(
        ts=clock.stamp(ended),
        session=stretch["session"] or session_id,
        agent_id=stretch["id"],
        status=status,
        kind="main",
        started_ms=clock.milliseconds(stretch["skill_began"]),
        duration_ms=round(max(0, ended - (stretch["started"] or ended)) * 1000),
        transcript_bytes=stretch["position"],
        start_context_tokens=stretch["context"],
        **_budget_fields(counts),
        **figures,
        **setup,
        **origin.fields(),
    )
    if counts["requests"] and (began := clock.seconds(stretch["last_began"])):
        # A turn is often logged before its last response is written, and rows may vanish in between.
        before = UsageSum(counts["usage"])
        before.add(next(iter(counts["requests"].values())), -1)
        record[RESUMES] = [{"ts": clock.stamp(began), "usage": before.entries()}]
    return record


def _has_no_count(usage: list[Json], *, is_short: object) -> bool:
    """Then a zero would pass for free."""
    return bool(is_short) and not any(map(tokens, usage))


def _budget_fields(counts: Json) -> Json:
    """From the attributes of a `RequestSum`. Most lines do without them."""
    return {name: counts[name] or None for name in ("denied_calls", "over_budget")}


def _reported_fields(response: Reported | None, model: str | None) -> Json:
    if not response:
        return {"model": short_name(model)}
    counts = counted_fields(response.usage, model, None) if response.usage else {"model": short_name(model)}
    duration = {} if response.duration_ms is None else {"duration_ms": response.duration_ms}
    return {**counts, **duration, "total_tokens": response.total_tokens, "context_tokens": response.context_tokens}


def _accuracy(agent: Agent, status: str, response: Reported | None, compactions: list[Json] | None) -> str:
    # No request is believable only of a call that visibly began and never got an answer.
    spent_nothing = agent.totals.time.started is not None and status != "completed" and not agent.is_short
    is_blank = _has_no_count(agent.totals.usage.entries(), is_short=agent.totals.placeholders)
    if is_blank or not (agent.totals.requests or spent_nothing):
        return "reported" if response and response.total_tokens is not None else "unknown"
    lacks_last_rows = status in ("completed", "failed") and not agent.ending
    return "lower_bound" if agent.is_short or lacks_last_rows or compactions is None else "exact"
