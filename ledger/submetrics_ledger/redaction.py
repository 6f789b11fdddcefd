"""A line that is fit to share."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw

from . import lines
from .filters import project_name

# Lists of their own, and not the record's fields, so that a field added later stays private until it is named here.
KEPT = frozenset({
    "ts", "session", "model", "subagent_type", "skill", "total_tokens", "duration_ms", "v", "agent_id",
    "parent_agent_id", "part", "status", "attributed_skill", "attributed_by", "prompt_id", "input_tokens",
    "output_tokens", "cache_read_tokens", "cache_write_tokens", "requests", "context_tokens", "accuracy",
    "skill_version",
})  # fmt: skip
KEPT_OF_USAGE = frozenset({
    "model", "speed", "region", "prompt_over", "input_tokens", "output_tokens", "cache_read_tokens",
    "cache_write_tokens", "cache_write_1h_tokens", "web_searches", "requests",
})  # fmt: skip

_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_entries = msgspec.json.Decoder(list[dict[str, Raw]]).decode


def redacted(raw: bytes) -> bytes:
    """It keeps all that identifies and prices a call, so it merges with its original and gives the same totals."""
    line, fields = lines.decode(raw), _fields(raw.decode(errors="replace"))
    shared = _only(KEPT, fields)
    shared |= {"cwd": None, "description": None, "project": line.project and project_name(line.project)}
    if line.usage is not None:
        shared["usage"] = [_only(KEPT_OF_USAGE, entry) for entry in _entries(fields["usage"])]
    return msgspec.json.encode(shared)


def _only(kept: frozenset[str], fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if name in kept}
