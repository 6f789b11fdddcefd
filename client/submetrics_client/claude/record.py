"""A record: one call's totals so far, with the fields of a line."""

from __future__ import annotations

import time

from .. import clock, files
from ..log.fields import ABSENT, COUNTED, FIELDS, TOKEN_KINDS
from ..log.usage import UsageSum
from . import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .agent import Agent
    from .origin import Origin
    from .response import Response
    from .session import Session


def record_of(session: Session, agent: Agent, origin: Origin, status: str, response: Response | None = None) -> Json:
    """Build it from as much of the transcript as has been read. `status` may also be `running`."""
    totals, compactions = agent.totals, session.compactions(agent)
    accuracy = _accuracy(agent, status, response, compactions)
    model = totals.model or (response and response.model) or origin.model
    if accuracy in COUNTED:
        extra = compactions or []
        counts = counted_fields(UsageSum([*totals.usage.entries(), *extra]).entries(), model, totals.context_tokens)
        counts["causes"] = totals.causes.so_far(extra)
    else:
        counts = _reported_fields(response, model)
    finished = totals.time.last_active or (origin.is_late and files.stat(agent.meta_path).changed) or time.time()
    return line_with(
        ts=clock.stamp(finished),
        session=session.id,
        agent_id=agent.id,
        status=status,
        accuracy=accuracy,
        started_ms=clock.milliseconds(totals.time.started),
        transcript_bytes=0 if compactions is None else agent.size,  # zero, so that a sweep tries again
        model_inherited=_inherits_model(agent, origin) or None,
        billed_in=agent.home if agent.home == agent.id else None,  # a teammate in a pane is in its own session's total
        **budget_fields(vars(totals)),
        **{"duration_ms": totals.time.duration_ms, **counts},
        **origin.fields(),
    )


def records_at_pauses(agent: Agent, record: Json) -> list[Json]:
    """What it would have been given each time that it was left until another day, so that each day gets its own."""
    return [
        {
            **record,
            "causes": pause["causes"],
            "ts": clock.stamp(pause["ended"]),
            "duration_ms": pause["duration_ms"],
            "transcript_bytes": 0,
        }
        | counted_fields(pause["usage"], pause["model"], pause["context_tokens"])
        for pause in agent.totals.pauses
        if record["accuracy"] in COUNTED
    ]


def line_with(**values: object) -> Json:
    """Every field, in its order."""
    line = {field.name: values.pop(field.name, None) for field in FIELDS}
    assert not values, values
    defaults = {field.name: field.default for field in FIELDS if line[field.name] is None}
    return {name: value for name, value in {**line, **defaults}.items() if value is not ABSENT}


def counted_fields(usage: list[Json], model: str | None, context_tokens: int | None) -> Json:
    sums = {name: sum(entry[name] for entry in usage) for name in (*TOKEN_KINDS, "requests")}
    total = sum(sums[kind] for kind in TOKEN_KINDS)
    return dict(sums, model=messages.short_name(model), total_tokens=total, context_tokens=context_tokens, usage=usage)


def budget_fields(counts: Json) -> Json:
    """From the attributes of a `RequestSum`. Most lines do without them."""
    return {name: counts[name] or None for name in ("denied_calls", "over_budget")}


def _inherits_model(agent: Agent, origin: Origin) -> bool:
    """`modelNotNamed` is about the call alone. The agent's definition may still name a model."""
    meta = agent.meta
    if meta.get("modelNotNamed") is not True or meta.get("pickedEffortModel", meta.get("model")) != meta.get("model"):
        return False
    if meta.get("isBuiltIn") is not False:
        return True
    from . import skills

    path = origin.agent_file()
    return bool(path and skills.header_value(path, "model") in (None, "inherit"))


def _reported_fields(response: Response | None, model: str | None) -> Json:
    if not response:
        return {"model": messages.short_name(model)}
    counts = counted_fields(response.usage, model, None) if response.usage else {"model": messages.short_name(model)}
    duration = {} if response.duration_ms is None else {"duration_ms": response.duration_ms}
    return {**counts, **duration, "total_tokens": response.total_tokens, "context_tokens": response.total_tokens}


def _accuracy(agent: Agent, status: str, response: Response | None, compactions: list[Json] | None) -> str:
    # No request is believable only of a call that visibly began and never got an answer.
    spent_nothing = agent.totals.time.started is not None and status != "completed" and not agent.is_short
    if not agent.totals.requests and not spent_nothing:
        return "reported" if response and response.total_tokens is not None else "unknown"
    lacks_last_rows = status in ("completed", "failed") and not agent.ending
    return "lower_bound" if agent.is_short or lacks_last_rows or compactions is None else "exact"
