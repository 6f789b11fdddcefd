"""The API's messages as Claude Code stores them: their text, their model and their usage."""

from __future__ import annotations

from .. import values
from ..usage import BAND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..usage import Share
    from ..values import Json

SKILL_OPENING = "Base directory for this skill: "
TOKEN_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
LIFETIME_FIELDS = ("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")


def text_of(content: object) -> str:
    """Content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in values.mappings(content) if isinstance(block.get("text"), str))


def blocks(row: Json, kind: str) -> list[Json]:
    content = values.mapping(row.get("message")).get("content")
    return [block for block in values.mappings(content) if block.get("type") == kind]


def loaded_skill(words: str) -> str | None:
    """The folder of the skill that a message loads, if it does."""
    if not words.startswith(SKILL_OPENING):
        return None
    folder = values.text(words[len(SKILL_OPENING) :].partition("\n")[0].strip().rstrip("/"))
    return None if folder and "\0" in folder else folder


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
    lifetimes = values.mapping(usage.get("cache_creation"))
    tools = values.mapping(usage.get("server_tool_use"))
    given = (*map(usage.get, TOKEN_FIELDS), *map(lifetimes.get, LIFETIME_FIELDS), tools.get("web_search_requests"))
    fresh, output, read, written, minutes, hour, searches = [(n and values.number(n)) or 0 for n in given]
    written = written or minutes + hour
    prompt_over = max(0, fresh + read + written - 1) // BAND * BAND
    speed, region = values.text(usage.get("speed")) or "standard", values.text(usage.get("inference_geo"))
    counts = (fresh, output, read, written, min(hour, written), searches, requests)
    return (values.text(model), speed, region, prompt_over), counts
