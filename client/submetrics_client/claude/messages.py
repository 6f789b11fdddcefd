"""The API's messages as Claude Code stores them: their text, their model and their usage."""

from __future__ import annotations

from .. import values
from ..usage import BAND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..usage import Share
    from ..values import Json


def text_of(content: object) -> str:
    """Content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in values.mappings(content) if isinstance(block.get("text"), str))


def blocks(row: Json, kind: str) -> list[Json]:
    content = values.mapping(row.get("message")).get("content")
    return [block for block in values.mappings(content) if block.get("type") == kind]


def short_name(model: str | None) -> str | None:
    """`haiku` for `us.anthropic.claude-3-5-haiku-20241022-v1:0`. Other makers' names stay whole."""
    if model is None or model == "inherit":
        return None
    model = model.partition("[")[0]
    return next((word for word in model.partition("claude-")[2].split("-") if word.isalpha()), model)


def shares_of(usage: object, model: object) -> list[Share]:
    """One request's usage, then that of any advisor it consulted. Empty when we recognise none."""
    usage = values.mapping(usage)
    if values.number(usage.get("input_tokens")) is None and values.number(usage.get("output_tokens")) is None:
        return []
    shares = [_share(usage, model, requests=1)]
    for iteration in values.mappings(usage.get("iterations")):
        if iteration.get("type") == "advisor_message":  # the other kinds are in the totals already
            extra = {"inference_geo": usage.get("inference_geo"), **iteration}
            shares.append(_share(extra, iteration.get("model"), requests=0))
    return shares


def _share(usage: Json, model: object, requests: int) -> Share:
    def count(source: Json, name: str) -> int:
        return values.number(source.get(name)) or 0

    lifetimes = values.mapping(usage.get("cache_creation"))
    hour = count(lifetimes, "ephemeral_1h_input_tokens")
    written = count(usage, "cache_creation_input_tokens") or hour + count(lifetimes, "ephemeral_5m_input_tokens")
    fresh, read = count(usage, "input_tokens"), count(usage, "cache_read_input_tokens")
    searches = count(values.mapping(usage.get("server_tool_use")), "web_search_requests")
    prompt_over = max(0, fresh + read + written - 1) // BAND * BAND
    speed, region = values.text(usage.get("speed")) or "standard", values.text(usage.get("inference_geo"))
    counts = (fresh, count(usage, "output_tokens"), read, written, min(hour, written), searches, requests)
    return (values.text(model), speed, region, prompt_over), counts
