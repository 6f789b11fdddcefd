"""What the `Agent` tool's response reports. It is text, a list of content blocks or an object."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TAKEN = ("agentId", "resolvedModel", "totalTokens", "totalDurationMs", "usage", "status", "turnLimit")
LAUNCHES = ("async_launched", "teammate_spawned")


def reported_in(response: object) -> dict[str, Any]:
    """In the names that an object has."""
    fields = response if isinstance(response, dict) else {}
    words = _words_in(fields.get("content", [fields]) if fields else response)
    reported = {name: fields[name] for name in TAKEN if fields.get(name) is not None}
    if "totalTokens" not in reported and reported.get("status") not in LAUNCHES:
        from submetrics_collector.claude.trailer import trailer_of

        reported = {**trailer_of(words), **reported}
    has_count = "totalTokens" in reported
    is_launch = reported.get("status") in LAUNCHES or (not has_count and words.startswith("Async agent launched"))
    return {**reported, "is_launch": is_launch, "is_api_error": words.startswith("API Error")}


def _words_in(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(_words_in(block["text"]) for block in content if isinstance(block, dict) and "text" in block)
    return content if isinstance(content, str) else ""
