"""What a span says of its part, in the names of the GenAI semantic conventions where they have one."""

from collections.abc import Mapping
from typing import Any

from submetrics_ledger.call import cost_of
from submetrics_ledger.lines import Line, main_model
from submetrics_ledger.prices import Prices
from submetrics_ledger.projects import project_name
from submetrics_ledger.rates import provider_of

Attributes = dict[str, str | int | float]
PROVIDERS = {"anthropic": "anthropic", "aws": "aws.bedrock", "google": "gcp.vertex_ai"}
# Phoenix sums the tokens of LLM spans alone. Given a model, it would price a whole part as one long prompt.
FOR_PHOENIX: Attributes = {"openinference.span.kind": "LLM", "llm.model_name": ""}


def of_session(line: Line) -> Attributes:
    """No counts, which a backend would add to those of the parts."""
    return _known(
        {
            "session.id": line.session,
            "gen_ai.conversation.id": line.session,
            "submetrics.person": line.person,
            "submetrics.project": line.project and project_name(line.project),
            "submetrics.project_path": line.project
            if line.project and project_name(line.project) != line.project
            else None,
        }
    )


def of_part(line: Line) -> Attributes:
    model = main_model(line.usage or ()) or line.model
    identity = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.request.model": model,
        "gen_ai.agent.id": line.agent_id,
        "gen_ai.agent.name": line.subagent_type,
        "gen_ai.agent.description": line.description,
        "error.type": "_OTHER" if line.status == "failed" else None,  # the log does not say which error
        "submetrics.cwd": line.cwd,
        "submetrics.agent_id": line.agent_id,
        "submetrics.skill": line.skill,
        "submetrics.skill_version": line.skill_version,
        "submetrics.parent_agent_id": line.parent_agent_id,
        "submetrics.prompt_id": line.prompt_id,
        "submetrics.kind": line.kind,
        "submetrics.branch": line.branch,
        "submetrics.pr": line.pr,
        "submetrics.part": line.part,
        "submetrics.status": line.status,
        "submetrics.accuracy": line.accuracy,
    }
    return of_session(line) | _known(identity) | FOR_PHOENIX


def provider(line: Line) -> Attributes:
    """From a line that is not redacted, as only an ARN may show it."""
    return {"gen_ai.provider.name": PROVIDERS[provider_of(main_model(line.usage or ()) or line.model or "")]}


def counts_of(line: Line, prices: Prices) -> dict[str, float]:
    """They add up over spans."""
    priced = prices.of(line.usage or (), line.ts.timestamp())
    cost = cost_of(line, priced.dollars, (line.total_tokens or 0) - priced.tokens)
    prompt = [kind for kind in (line.input_tokens, line.cache_read_tokens, line.cache_write_tokens) if kind is not None]
    return _known(
        {
            # The conventions count cached tokens as input. Anthropic, and so the log, does not.
            "gen_ai.usage.input_tokens": sum(prompt) if prompt else None,
            "gen_ai.usage.output_tokens": line.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": line.cache_read_tokens,
            "gen_ai.usage.cache_write.input_tokens": line.cache_write_tokens,
            "gen_ai.usage.cache_creation.input_tokens": line.cache_write_tokens,  # its earlier name
            "submetrics.total_tokens": line.total_tokens,
            "submetrics.requests": line.requests,
            "submetrics.cost_usd": cost.usd,
            "submetrics.unpriced_tokens": cost.unpriced_tokens or None,
        }
    )


def _known(values: Mapping[str, Any]) -> dict[str, Any]:
    """What is not known is absent, never zero."""
    return {name: value for name, value in values.items() if value is not None}
