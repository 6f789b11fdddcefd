"""The API's messages as Claude Code stores them: their text, their model and their usage."""

from __future__ import annotations

from .. import values
from ..log.fields import TOKEN_KINDS
from ..log.usage import PROMPT_STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

SKILL_OPENING = "Base directory for this skill: "
BUDGET_OPENING = "submetrics budget: "  # of all that our budget says
AGENT_TOOLS = ("Agent", "Task")
TOOLS_THAT_START = (*AGENT_TOOLS, "Workflow", "Skill", "SendMessage")  # each can set a subagent to work
TOOLS_THAT_BILL = ("WebSearch", "WebFetch")  # each makes a request of its own, which is in no transcript
BILLED_TOKENS = (*TOKEN_KINDS, "cache_write_1h_tokens")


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


def priced_model(answered: object, requested: object) -> str | None:
    """Bedrock and Vertex answer with the plain id, but the id that was asked for sets the price."""
    answered = values.text(answered)
    if not answered or not isinstance(requested, str) or requested == answered:
        return answered
    start, _, date = answered.rpartition("-")
    plain = start if len(date) == 8 and date.isdigit() else answered
    cloud, is_bedrock, _ = requested.partition("anthropic.claude-")
    if not (is_bedrock or "@" in requested or requested.startswith("anthropic/")) or not plain.startswith("claude-"):
        return answered  # a gateway's own name for it says nothing of the price
    _, found, after = requested.replace(".", "-").partition(plain)
    is_longer_version = after[:1] == "-" and after[1:2].isdigit() and not after[1:9].isdigit()
    if found and not is_longer_version:
        return values.text(requested)
    return values.text(f"{cloud}anthropic.{answered}") if is_bedrock else answered  # a fallback, on the same cloud


def usage_of(usage: object, model: object, requested: object = None, stop_reason: object = None) -> list[Json]:
    """The entries for one request, that of its last iteration first. Empty when we recognise none."""
    usage = values.mapping(usage)
    if values.number(usage.get("input_tokens")) is None and values.number(usage.get("output_tokens")) is None:
        return []
    last = _entry(usage, priced_model(model, requested), requests=1)
    others = _other_iterations(usage, last, requested) if usage.get("iterations") else []
    if stop_reason == "refusal" and not last["output_tokens"]:  # nothing is billed before the first output
        last.update(dict.fromkeys(BILLED_TOKENS, 0))
    for entry in (last, *others):
        prompt = entry["input_tokens"] + entry["cache_read_tokens"] + entry["cache_write_tokens"]
        entry["prompt_over"] = max(0, prompt - 1) // PROMPT_STEP * PROMPT_STEP
    return [last, *others]


def _other_iterations(usage: Json, last: Json, requested: object) -> list[Json]:
    """Each iteration is priced by its own model and prompt. Those that the totals cover are taken out of `last`."""
    iterations = values.mappings(usage["iterations"])
    kinds = [iteration.get("type") for iteration in iterations]
    in_totals = "fallback_message" if "fallback_message" in kinds else "message"
    entries = []
    for index, (kind, iteration) in enumerate(zip(kinds, iterations)):
        if kind == in_totals and kind not in kinds[index + 1 :]:
            continue
        shared = {"inference_geo": usage.get("inference_geo"), "speed": kind == in_totals and usage.get("speed")}
        model = priced_model(iteration.get("model"), requested) or last["model"]
        entry = _entry({**shared, **iteration, "server_tool_use": None}, model, requests=0)
        if kind == in_totals:
            for name in BILLED_TOKENS:
                entry[name] = min(entry[name], last[name])
                last[name] -= entry[name]
        if kind != "message" or kind == in_totals or entry["output_tokens"]:  # else it was refused at once
            entries.append(entry)
    return entries


def _entry(usage: Json, model: str | None, requests: int) -> Json:
    lifetimes, count = values.mapping(usage.get("cache_creation")), values.count
    hour = count(lifetimes.get("ephemeral_1h_input_tokens"))
    written = (
        count(usage.get("cache_creation_input_tokens")) or count(lifetimes.get("ephemeral_5m_input_tokens")) + hour
    )
    return {
        "model": model,
        "speed": values.text(usage.get("speed")) or "standard",
        "region": values.text(usage.get("inference_geo")),
        "input_tokens": count(usage.get("input_tokens")),
        "output_tokens": count(usage.get("output_tokens")),
        "cache_read_tokens": count(usage.get("cache_read_input_tokens")),
        "cache_write_tokens": written,
        "cache_write_1h_tokens": min(hour, written),
        "web_searches": count(values.mapping(usage.get("server_tool_use")).get("web_search_requests")),
        "requests": requests,
    }


def usage_in_total(by_model: object) -> list[Json]:
    """The entries for Claude Code's own total, which does not say how large the prompts were."""
    entries = []
    for model, counts in values.mapping(by_model).items():
        count = {name: values.count(value) for name, value in values.mapping(counts).items()}.get
        usage = {
            "input_tokens": count("inputTokens"),
            "output_tokens": count("outputTokens"),
            "cache_read_input_tokens": count("cacheReadInputTokens"),
            "cache_creation_input_tokens": count("cacheCreationInputTokens"),
            "cache_creation": {"ephemeral_1h_input_tokens": count("cacheCreationEphemeral1hInputTokens")},
            "server_tool_use": {"web_search_requests": count("webSearchRequests")},
        }
        entries.append({**_entry(usage, values.text(model.partition("[")[0]), requests=0), "prompt_over": 0})
    return entries
