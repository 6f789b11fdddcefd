"""The shell plugin's lines for calls that we logged too. No id ties the two together."""

from collections.abc import Sequence

from submetrics_collector.log.names import is_a_name

from .lines import Line

SLACK_S = 60  # its hook runs when the tool returns: at the call's end, or for a background call at its start


def twins_among(calls: Sequence[Sequence[Line]]) -> set[int]:
    """`calls` are the parts of each call of one session. Return the places of those that repeat one of ours."""
    theirs = {place: parts[0] for place, parts in enumerate(calls) if not parts[0].agent_id}
    ours = [
        part
        for parts in calls
        for part in parts
        if part.agent_id and part.kind == "subagent" and (part is parts[0] or part.total_tokens)
    ]
    # Its figure is the size of the call's last request. Pairs that agree on that go first, then the nearest in time.
    pairs = sorted(
        (line.total_tokens != part.context_tokens, abs(line.ts - part.ts), place, number)
        for place, line in theirs.items()
        for number, part in enumerate(ours)
        if _may_repeat(line, part)
    )
    twins, taken = set(), set()
    for *_, place, number in pairs:
        if place not in twins and number not in taken:
            twins.add(place)
            taken.add(number)
    return twins


def _as_exported(tag: str | None) -> str | None:
    return tag if tag and is_a_name(tag) else None


def _may_repeat(line: Line, part: Line) -> bool:
    since_end = (line.ts - part.ts).total_seconds()
    if (
        _as_exported(line.tag) != _as_exported(part.tag)
        or not -(part.duration_ms or 0) / 1000 - SLACK_S <= since_end <= SLACK_S
    ):
        return False
    if line.description is None or part.description is None:  # redacted
        return None in (line.subagent_type, part.subagent_type) or line.subagent_type == part.subagent_type
    return line.description.strip() == part.description.strip()
