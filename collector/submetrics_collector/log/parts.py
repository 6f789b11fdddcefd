"""A call's parts: what they add up to, and what a record adds to them. This is the exactly-once rule."""

from __future__ import annotations

from .. import values
from .fields import FIELDS, FIRST, SUM, SUM_BY_KEY, names
from .lines import counted_fields
from .usage import UsageSum, entries_in, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

# Only in a record: each time from which its work may be new, with the `usage` and `duration_ms` until then.
RESUMES = "resumes"


def merge(parts: list[Json]) -> Json:
    """One line with the totals of a call."""
    parts = sorted(parts, key=lambda part: part.get("part", 1))
    merged = dict(parts[-1])
    for field in FIELDS:
        given = [part[field.name] for part in parts if part.get(field.name) is not None]
        if given and field.combine == FIRST:
            merged[field.name] = given[0]
        elif given and field.combine == SUM:
            merged[field.name] = min(sum(map(values.count, given)), values.MAX_COUNT - 1)
        elif given and field.combine == SUM_BY_KEY:
            merged[field.name] = UsageSum(entry for usage in given for entry in entries_in(usage)).entries()
    return merged


def copies_in(lines: list[Json]) -> list[list[int]]:
    """The ways to read one log's lines for a call without counting a part twice, as indexes into `lines`.

    People repeat and reorder lines, so usually there is one: each part once. But two logs that were joined may have
    split the call differently. Then each run of lines in which no number repeats is one way, and the fullest counts.
    """
    runs: list[dict[int, int]] = [{}]
    distinct: dict[int, int] = {}
    do_agree = True
    for index, line in enumerate(lines):
        number = line.get("part", 1)
        if number in runs[-1]:
            runs.append({})
        runs[-1][number] = index
        same = lines[distinct.setdefault(number, index)]
        do_agree = do_agree and (same["ts"], same["total_tokens"]) == (line["ts"], line["total_tokens"])
    ways = [distinct, *runs] if do_agree and len(distinct) > max(map(len, runs)) else runs
    return [[way[number] for number in sorted(way)] for way in ways]


def counted_parts(lines: list[Json]) -> list[Json]:
    ways = ([lines[index] for index in way] for way in copies_in(lines))
    return max(ways, key=lambda parts: sum(part["total_tokens"] or 0 for part in parts))


def next_part(record: Json, held: list[Json]) -> Json | None:
    """The line to write for a record of totals so far, or None when it adds nothing to the lines held."""
    record = dict(record)
    resumes = values.mappings(record.pop(RESUMES, None))
    if not held:
        return {**record, "part": 1}
    held = counted_parts(held)
    logged = merge(held)
    if record["ts"] > logged["ts"]:
        logged |= _still_shown(logged, resumes)
    gain = (record["total_tokens"] or 0) - (logged.get("total_tokens") or 0)
    if gain == 0 and not _is_better_informed(record, held):
        if not (news := _news_in(record, logged)):
            return None
        record = {**logged, **news}
    elif gain < 0:
        return None

    numbers = {line.get("part", 1) for line in held}
    # What a deleted line held gets its number back, so that it counts once should that line return.
    is_restored = gain > 0 and record["ts"] <= logged["ts"]
    part = {**record, "part": min(set(range(1, len(held) + 2)) - numbers) if is_restored else max(numbers) + 1}
    for name in names(FIELDS, SUM):
        if record.get(name) is not None:
            part[name] = max(0, record[name] - (logged.get(name) or 0))
    for name in names(FIELDS, SUM_BY_KEY):
        usage = UsageSum(entries_in(record.get(name)))
        usage.add(entries_in(logged.get(name)), -1)
        usage.settle()
        part[name] = usage.entries()
    return part


def _news_in(record: Json, logged: Json) -> Json:
    """What a record with no further tokens can add: causes that an earlier release did not log, and a title."""
    news = ["causes", "what_if", "model_inherited"] if "what_if" in record and "what_if" not in logged else []
    # An older copy of the transcript must not bring an older title back.
    is_later = (record.get("transcript_bytes") or 0) > (logged.get("transcript_bytes") or 0)
    if record.get("title") not in (None, logged.get("title")) and (is_later or not logged.get("title")):
        news += ["title", "transcript_bytes"]
    return {name: record[name] for name in news if name in record}


def _still_shown(logged: Json, resumes: list[Json]) -> Json:
    """If a transcript has lost rows since it was logged, the sums that it still has for that time. All else is new."""
    since = None
    for resume in reversed(resumes):
        if str(resume.get("ts")) <= logged["ts"]:
            break
        since = resume
    if since is None:
        return {}
    shown = counted_fields(entries_in(since.get("usage")), None, None)
    shown["duration_ms"] = since.get("duration_ms", logged.get("duration_ms"))
    return shown if shown["total_tokens"] < (logged.get("total_tokens") or 0) else {}


def _is_better_informed(record: Json, held: list[Json]) -> bool:
    if (total := record.get("session_total")) and record["ts"] >= held[-1]["ts"]:
        logged = values.mapping(held[-1].get("session_total"))
        return _tokens_in(total) > _tokens_in(logged)
    if (record.get("transcript_bytes") or 0) > (held[-1].get("transcript_bytes") or 0):  # rows with no count have come
        is_damaged = (held[-1].get("accuracy"), record.get("accuracy")) == ("exact", "lower_bound")
        if is_damaged or record.get("pr") not in (None, held[-1].get("pr")):
            return True
    return any(
        record.get(name) == best and all(line.get(name) != best for line in held)
        for name, best in (("status", "completed"), ("accuracy", "exact"))
    )


def _tokens_in(total: Json) -> int:
    return sum(map(tokens, entries_in(total.get("usage")))) if total else -1
