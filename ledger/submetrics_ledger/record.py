"""A record as the daemon accepts it. docs/log-format.md says what each field means."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from submetrics_client.values import MAX_COUNT, MAX_TEXT

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Name = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
Timestamp = Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\Z")]


# Unknown fields are refused, not dropped: they come from a newer plugin, whose hook then appends them.
class Share(Struct, forbid_unknown_fields=True):
    model: Text | None = None
    speed: Text | None = "standard"
    region: Text | None = None
    prompt_over: Count = 0
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    cache_write_1h_tokens: Count = 0
    web_searches: Count = 0
    requests: Count = 0


class Record(Struct, kw_only=True, forbid_unknown_fields=True):
    ts: Timestamp
    session: Name
    cwd: Text | None = None
    model: Text | None = None
    subagent_type: Text | None = None
    skill: Text | None = None
    description: Text | None = None
    total_tokens: Count | None
    duration_ms: Count | None = None
    v: Literal[1] = 1
    agent_id: Name
    parent_agent_id: Text | None = None
    part: Count = 1
    status: Literal["completed", "failed", "interrupted"] = "completed"
    attributed_skill: Text | None = None
    attributed_by: Literal["tag", "parent", "claude-code"] | None = None
    project: Text | None = None
    prompt_id: Text | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    requests: Count | None = None
    context_tokens: Count | None = None
    accuracy: Literal["exact", "lower_bound", "reported", "unknown"] = "reported"
    usage: list[Share] = []
    transcript_bytes: Count = 0
    skill_version: Text | None = None
