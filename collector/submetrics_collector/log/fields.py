"""The fields of a line, in their order. docs/log-format.md says what each means.

The difference between parts, their merge, what the daemon accepts and redaction all follow from this table.
"""

from __future__ import annotations

FORMAT_VERSION = 1
KINDS = ("subagent", "main", "side")  # the first is in the log, and the others in the main log beside it
BY_ACTIVE_SKILL = ("claude-code", "inferred")  # the values of `attributed_by` for a skill that no tag named
ABSENT = object()  # the default of a field that most lines do without

# The type. A tuple lists the allowed values.
TIME, ID, TEXT, COUNT, USAGE, OBJECT, FLAG = "time", "id", "text", "count", "usage", "object", "flag"
# How the parts of a call combine. FIRST is the first value that is not null, and KEY tells entries of `usage` apart.
SUM, SUM_BY_KEY, KEY, FIRST, LAST = "sum", "sum by key", "key", "first", "last"
# What `export` does to it, unless told otherwise.
KEEP, EMPTY, DROP = "keep", "empty", "drop"
LAST_NAME, IF_A_NAME, MODEL_ALONE = "last name", "if a name", "model alone"
EACH_ENTRY, EACH_GROUP = "each entry", "each group"


class Field:
    def __init__(
        self, name: str, holds: str | tuple[object, ...], combine: str, redact: str, default: object = None
    ) -> None:
        """`default` is for a record that leaves the field out."""
        self.name = name
        self.holds = holds
        self.combine = combine
        self.redact = redact
        self.default = default
        self.may_be_null = holds == TEXT or (default is None and holds not in (TIME, ID))


FIELDS = (
    Field("ts", TIME, LAST, KEEP),
    Field("session", ID, LAST, KEEP),
    Field("cwd", TEXT, LAST, EMPTY),
    Field("model", TEXT, LAST, MODEL_ALONE),
    Field("subagent_type", TEXT, LAST, KEEP),
    Field("skill", TEXT, LAST, IF_A_NAME),
    Field("description", TEXT, LAST, EMPTY),
    Field("total_tokens", COUNT, SUM, KEEP),
    Field("duration_ms", COUNT, SUM, KEEP),
    Field("v", (FORMAT_VERSION,), LAST, KEEP, FORMAT_VERSION),
    Field("agent_id", ID, LAST, KEEP),
    Field("parent_agent_id", TEXT, LAST, KEEP),
    Field("part", COUNT, LAST, KEEP, 1),
    Field("status", ("completed", "failed", "interrupted"), LAST, KEEP, "completed"),
    Field("attributed_skill", TEXT, LAST, IF_A_NAME),
    Field("attributed_by", ("tag", "parent", *BY_ACTIVE_SKILL), LAST, KEEP),
    Field("project", TEXT, LAST, LAST_NAME),
    Field("prompt_id", TEXT, LAST, KEEP),
    Field("input_tokens", COUNT, SUM, KEEP),
    Field("output_tokens", COUNT, SUM, KEEP),
    Field("cache_read_tokens", COUNT, SUM, KEEP),
    Field("cache_write_tokens", COUNT, SUM, KEEP),
    Field("requests", COUNT, SUM, KEEP),
    Field("context_tokens", COUNT, LAST, KEEP),
    Field("accuracy", ("exact", "lower_bound", "reported", "unknown"), LAST, KEEP, "reported"),
    Field("usage", USAGE, SUM_BY_KEY, EACH_ENTRY, []),
    Field("transcript_bytes", COUNT, LAST, DROP, 0),
    # An edit before a resume leaves the later part without a version, but the call ran under the first.
    Field("skill_version", TEXT, FIRST, KEEP),
    Field("kind", KINDS, LAST, KEEP, "subagent"),
    Field("branch", TEXT, LAST, DROP),
    Field("pr", TEXT, LAST, DROP),
    Field("skill_setup", TEXT, FIRST, KEEP),
    Field("start_context_tokens", COUNT, FIRST, KEEP, ABSENT),
    Field("billed_in", TEXT, LAST, KEEP, ABSENT),
    Field("model_inherited", FLAG, LAST, KEEP, ABSENT),
    Field("denied_calls", COUNT, SUM, KEEP, ABSENT),
    Field("over_budget", FLAG, LAST, KEEP, ABSENT),
    Field("person", TEXT, FIRST, KEEP, ABSENT),
    Field("started_ms", COUNT, FIRST, KEEP, ABSENT),
    Field("lacks_lines", FLAG, LAST, KEEP, ABSENT),
    Field("experiment", TEXT, FIRST, KEEP, ABSENT),
    Field("title", TEXT, LAST, DROP, ABSENT),
    # The totals so far, so that a later part can add those of earlier ones.
    Field("causes", OBJECT, LAST, EACH_GROUP, ABSENT),
    Field("what_if", OBJECT, LAST, EACH_GROUP, ABSENT),  # it also tells that `causes` has its finer names
    Field("session_total", OBJECT, LAST, DROP, ABSENT),
)

USAGE_FIELDS = (
    Field("model", TEXT, KEY, MODEL_ALONE),
    Field("speed", TEXT, KEY, KEEP, "standard"),
    Field("region", TEXT, KEY, KEEP),
    Field("prompt_over", COUNT, KEY, KEEP, 0),
    Field("input_tokens", COUNT, SUM, KEEP, 0),
    Field("output_tokens", COUNT, SUM, KEEP, 0),
    Field("cache_read_tokens", COUNT, SUM, KEEP, 0),
    Field("cache_write_tokens", COUNT, SUM, KEEP, 0),
    Field("cache_write_1h_tokens", COUNT, SUM, KEEP, 0),
    Field("web_searches", COUNT, SUM, KEEP, 0),
    Field("requests", COUNT, SUM, KEEP, 0),
)

MAY_BE_KEPT = ("pr", "branch", "description", "title", "project", "cwd")  # by `export --keep`
REQUIRED = ("ts", "session", "agent_id", "total_tokens")  # of a record. The last may be null
TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")  # they make up the total
COUNTED = ("exact", "lower_bound")  # the accuracies of a count that comes from a transcript


def names(fields: tuple[Field, ...], combine: str) -> tuple[str, ...]:
    return tuple(field.name for field in fields if field.combine == combine)


def is_main(record: dict[str, object]) -> bool:
    """Whether it belongs in the main log."""
    return record.get("kind", "subagent") != "subagent"
