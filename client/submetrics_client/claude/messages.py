"""The API's messages as Claude Code stores them: their text, their model and their usage."""

from __future__ import annotations

from .. import values
from ..log.usage import PROMPT_STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

SKILL_OPENING = "Base directory for this skill: "
AGENT_TOOLS = ("Agent", "Task")


def text_of(content: object) -> str:
    """Content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in values.mappings(content) if isinstance(block.get("text"), str))


def blocks(message: Json, kind: str) -> list[Json]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]


def tagged(words: str, tag: str) -> str:
    """What stands after `<tag>`."""
    return words.partition(f"<{tag}>")[2].partition("<")[0][:100]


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


def usage_of(usage: object, model: object) -> list[Json]:
    """The entries for one request: its own, then that of any advisor it consulted. Empty when we recognise none."""
    usage = values.mapping(usage)
    if values.number(usage.get("input_tokens")) is None and values.number(usage.get("output_tokens")) is None:
        return []
    entries = [_entry(usage, model, requests=1)]
    for iteration in values.mappings(usage.get("iterations")):
        if iteration.get("type") == "advisor_message":  # the other kinds are in the totals already
            extra = {"inference_geo": usage.get("inference_geo"), **iteration}
            entries.append(_entry(extra, iteration.get("model"), requests=0))
    return entries


def _entry(usage: Json, model: object, requests: int) -> Json:
    lifetimes, count = values.mapping(usage.get("cache_creation")), values.count
    fresh, read = count(usage.get("input_tokens")), count(usage.get("cache_read_input_tokens"))
    hour = count(lifetimes.get("ephemeral_1h_input_tokens"))
    written = (
        count(usage.get("cache_creation_input_tokens")) or count(lifetimes.get("ephemeral_5m_input_tokens")) + hour
    )
    return {
        "model": values.text(model),
        "speed": values.text(usage.get("speed")) or "standard",
        "region": values.text(usage.get("inference_geo")),
        "prompt_over": max(0, fresh + read + written - 1) // PROMPT_STEP * PROMPT_STEP,
        "input_tokens": fresh,
        "output_tokens": count(usage.get("output_tokens")),
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        "cache_write_1h_tokens": min(hour, written),
        "web_searches": count(values.mapping(usage.get("server_tool_use")).get("web_search_requests")),
        "requests": requests,
    }
