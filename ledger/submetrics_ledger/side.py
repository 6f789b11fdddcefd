"""Side requests: what is left of Claude Code's own total for a session, after our other lines."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import msgspec

from submetrics_collector.log.lines import counted_fields
from submetrics_collector.log.usage import UsageSum, entries_in, tokens

from .lines import Line, Usage, fields_of, line_of
from .rates import plain_name


class SessionTotal(msgspec.Struct):
    since: Annotated[datetime, msgspec.Meta(tz=True)]
    usage: list[Usage]
    calls: dict[str, list[Usage]] = {}  # those that it covers only in part, with that part
    subagents: int = 0  # how many transcripts the session had
    last_requests: dict[str, int] | None = None  # the size of each other call's. Zero where that is not known
    stretches: int = 0  # how many the main conversation had, copies aside
    is_own: bool = True  # else it holds an unknown amount that a fork inherited


class Remainder(NamedTuple):
    line: Line | None  # an ordinary side line. None when there is no figure
    billed: int = 0  # tokens
    excess: int = 0  # the tokens that we counted beyond the total
    lacks_lines: bool = False  # then there is no figure, as their tokens would pass for side requests


def remainder_of(total_line: Line, calls: Iterable[Sequence[Line]]) -> Remainder:
    """`calls` are the parts of each of the session's other calls and stretches."""
    try:
        total = msgspec.convert(total_line.session_total, SessionTotal)
    except msgspec.ValidationError:
        return Remainder(None)
    others = [parts for parts in calls if not is_total(parts[-1])]
    if any(not parts[-1].agent_id for parts in others):  # the shell plugin's lines hold only a call's last request
        return Remainder(None)
    if _lacks_lines(total, others):
        return Remainder(None, lacks_lines=True)
    covered = list(_covered(total_line, total, others))
    ours = [used for parts in covered for part in parts for used in part.usage or ()]
    is_explained = sum(map(Usage.tokens, ours)) == sum(part.total_tokens or 0 for parts in covered for part in parts)
    if not total.is_own or not is_explained or any(_has_no_full_count(parts[-1]) for parts in covered):
        return Remainder(None)

    names = {plain_name(used.model): used.model for used in total.usage}
    theirs, counted = (
        _by_model(total.usage, names),
        _by_model([*ours, *(used for each in total.calls.values() for used in each)], names),
    )
    left, excess = UsageSum(theirs), UsageSum(counted)
    left.add(counted, -1)
    excess.add(theirs, -1)
    figures = sum(map(tokens, theirs)), sum(map(tokens, excess.entries()))
    if any(entry["model"] not in names.values() and entry["requests"] for entry in counted):
        return Remainder(None, *figures)  # the total may hold that model under another name

    usage = [
        {**entry, "cache_write_1h_tokens": min(entry["cache_write_1h_tokens"], entry["cache_write_tokens"])}
        for entry in left.entries()
    ]
    model = max(usage, key=tokens)["model"] if usage else None
    fields = {**fields_of(total_line), **counted_fields(usage, model, None), "requests": None}
    return Remainder(line_of({**fields, "part": 1, "session_total": None}), *figures)


def is_total(line: Line) -> bool:
    """Whether it states a total, or is the remainder of one as `export` wrote it."""
    return line.kind == "side" and (line.agent_id or "").startswith("total-")


def _has_no_full_count(line: Line) -> bool:
    """What such a call really spent would pass for side requests."""
    has_no_transcript = line.kind == "subagent" and line.transcript_bytes == 0
    return line.accuracy == "unknown" or (has_no_transcript and line.accuracy != "exact")


def _lacks_lines(total: SessionTotal, others: list[Sequence[Line]]) -> bool:
    calls = {parts[-1].agent_id: parts for parts in others if parts[-1].kind != "main" and not parts[-1].billed_in}
    if any(parts[-1].part > len(parts) for parts in others if parts[-1].agent_id not in total.calls):
        return True
    if sum(parts[-1].kind == "main" for parts in others) < total.stretches:
        return True
    if total.last_requests is None:
        return len({*calls, *total.calls}) < total.subagents
    return any(
        agent_id not in calls or (size and all(part.context_tokens != size for part in calls[agent_id]))
        for agent_id, size in total.last_requests.items()
    )


def _covered(total_line: Line, total: SessionTotal, calls: list[Sequence[Line]]) -> Iterator[list[Line]]:
    """Of each call, the parts from the total's start until the session was resumed after it."""
    later = (part for parts in calls for part in parts if part.kind == "main" and part.ts > total_line.ts)
    resumed = min((part.ts.timestamp() - (part.duration_ms or 0) / 1000 for part in later), default=math.inf)
    for parts in calls:
        if parts[-1].agent_id not in total.calls and not parts[-1].billed_in:
            inside = [
                part
                for part in parts
                if total.since <= part.ts and (part.ts <= total_line.ts or part.ts.timestamp() < resumed)
            ]
            if inside:
                yield inside


def _by_model(usage: Iterable[Usage], names: dict[str | None, str | None]) -> list[dict[str, Any]]:
    """The total knows no tiers, speeds or regions, and may name a model with or without its date."""
    plain = {"speed": "standard", "region": None, "prompt_over": 0}
    entries = entries_in([msgspec.structs.asdict(used) for used in usage])
    return [{**entry, **plain, "model": names.get(plain_name(entry["model"]), entry["model"])} for entry in entries]
