"""Our dollars against Claude Code's own."""

import pytest

from .fake_api import Step
from .scenarios import Scenario, agent

CURRENT = ["opus-5-6", "sonnet-5-6", "haiku-5-5", "fable-5-2", "opus-5-5", "sonnet-5-5", "sonnet-4-6", "opus-4-7"]
HOUR = {
    "cache_creation_input_tokens": 5000,
    "cache_creation": {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 4000},
}
SEARCHES = {"server_tool_use": {"web_search_requests": 3}}


def prompt_of(size):
    return {"input_tokens": size, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0, "cache_creation": {}}


CASES = {
    "standard": (CURRENT, {}),
    "mythos": (["mythos-5", "mythos-5-1", "mythos-5-2"], HOUR),
    "one-hour cache": (CURRENT, HOUR),
    "at the tier": (CURRENT, prompt_of(100_000)),
    "long prompt": (CURRENT, {"cache_read_input_tokens": 100_001, **HOUR}),
    "fast": (["opus-5-6", "opus-5-5", "opus-4-6", "opus-4-7", "opus-4-8", "fable-5-2"], {"speed": "fast", **HOUR}),
    "us": (CURRENT, {"inference_geo": "us"}),
    "searches": (CURRENT, SEARCHES),
    "all at once": (["opus-5-6"], {"speed": "fast", "inference_geo": "us", **HOUR, **SEARCHES}),
}


@pytest.mark.parametrize("case", CASES)
def test_dollars_match_claude_codes(claude, rig, case):
    names, used = CASES[case]
    script = {"main": [Step([agent(f"[claude-{name}] x", name, subagent_type=name) for name in names])]}
    script |= {name: [Step([("Bash", {"command": "true"})]), Step(usage=used)] for name in names}
    files = {f".claude/agents/{n}.md": f"---\nname: {n}\ndescription: d\nmodel: claude-{n}\n---\nGo.\n" for n in names}
    theirs = claude.play(Scenario(script, [], files=files, flags=("--model", "claude-haiku-4-5")))["modelUsage"]

    ours = {row["key"]: row["cost_usd"] for row in rig.json("summary", "--scope", "subagents")["rows"]}
    costs = {each["canonicalModel"]: each["costUSD"] for each in theirs.values()}
    assert ours == pytest.approx({f"claude-{name}": costs[f"claude-{name}"] for name in names}, rel=0.001)
