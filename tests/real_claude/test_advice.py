"""Advice is applied to the real Claude Code, whose own total must fall by what was predicted."""

import json
import re
from datetime import datetime, timedelta

import pytest

from submetrics_made_up.session import usage

from .fake_api import Step
from .scenarios import Scenario, waited

ECHO = [("Bash", {"command": "echo hi"})]


def scenario(steps, header="", **files):
    files[".claude/agents/helper.md"] = f"---\nname: helper\ndescription: helps\n{header}---\nHelp.\n"
    main = [Step([waited("[x] look", "a", subagent_type="helper")], usage(1, 1, 0, 0, cache_creation={}))]
    return Scenario(
        {"main": [*main, Step(usage=main[0].usage)], "a": steps}, [], files=files, flags=("--model", "opus")
    )


def advice(rig, *arguments):
    return {each["finding"]: each for each in rig.json("why", *arguments)["advice"]}


def test_naming_a_model_saves_what_was_predicted(claude, rig):
    first, second = usage(5, 500, 0, 20_000, cache_creation={}), usage(5, 900, 20_000, 3000, cache_creation={})
    steps = [Step(ECHO, first), Step(usage=second)]
    before = claude.play(scenario(steps))
    finding = advice(rig, "x")["cheaper model"]
    after = claude.play(scenario(steps, re.search("`(model: .*?)`", finding["edit"])[1] + "\n"))
    assert before["total_cost_usd"] - after["total_cost_usd"] == pytest.approx(finding["saving_usd"], rel=0.1)


def cached(tools, sent, new, after_pause=False):
    """A reply from a cache that outlasts a pause only if the request asks for an hour."""

    def step(request):
        is_long = '"ttl": "1h"' in json.dumps(request)
        read = 0 if after_pause and not is_long else sent
        written = sent + new - read
        lifetimes = {
            "ephemeral_1h_input_tokens": written * is_long,
            "ephemeral_5m_input_tokens": written * (not is_long),
        }
        return Step(tools, usage(0, 100, read, written, cache_creation=lifetimes))

    return step


def test_the_long_cache_saves_what_was_predicted(claude, rig):
    steps = [cached(ECHO, 0, 60_000), cached(ECHO, 60_000, 2000, True), cached([], 62_000, 2000, True)]
    claude.plugin = []
    before = claude.play(scenario(steps))
    [transcript] = rig.claude_folder.rglob("agent-*.jsonl")
    rows, results = [json.loads(raw) for raw in transcript.read_text().splitlines()], 2
    for row in rows:  # as if each command had taken ten minutes
        results -= '"tool_result"' in json.dumps(row.get("message"))
        if "timestamp" in row:
            moved = datetime.fromisoformat(row["timestamp"]) - timedelta(minutes=10 * results)
            row["timestamp"] = moved.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    transcript.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
    rig.run("backfill")

    finding = advice(rig, "x")["expired cache"]
    settings = "{" + re.search("`(.*?)`", finding["edit"])[1] + "}"
    after = claude.play(scenario(steps, **{".claude/settings.json": settings}))
    assert before["total_cost_usd"] - after["total_cost_usd"] == pytest.approx(finding["saving_usd"], rel=0.1)
