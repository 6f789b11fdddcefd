"""The log against what the API billed."""

import json
import shutil
from contextlib import nullcontext

import pytest

from rig import ORIGINAL_FIELDS, ROOT, rows_in, summed, wait_until

from .claude import billed
from .fake_api import Step
from .scenarios import SCENARIOS, Scenario, agent, skill, work


@pytest.mark.parametrize("has_daemon", [False, True], ids=["direct", "daemon"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_log_matches_the_bill(claude, rig, name, has_daemon):
    scenario = SCENARIOS[name]
    with rig.daemon() if has_daemon else nullcontext():
        result = claude.play(scenario)
        lines = rig.lines()
        assert rig.ping().get("written") == (len(lines) + len(rig.main_lines()) if has_daemon else None)

    ids = {bill.actor: bill.agent_id for bill in claude.bills if bill.agent_id and bill.actor}
    assert {line["agent_id"] for line in lines} == {ids[expect.actors[0]] for expect in scenario.expect}
    assert len({line["prompt_id"] for line in lines} - {None}) == min(1, len(lines))
    assert rig.troubles() == ""
    if all(expect.has_transcript for expect in scenario.expect):
        whole = rig.json("summary", "--scope", "all")["total"]
        assert whole["total_tokens"] == billed(claude.bills)["total_tokens"]
        assert whole["cost_usd"] == pytest.approx(result["total_cost_usd"], rel=0.001)
    for expect in scenario.expect:
        agent_id = ids[expect.actors[0]]
        parts = [line for line in lines if line["agent_id"] == agent_id]
        assert len(parts) in expect.lines
        assert list(parts[0])[:9] == ORIGINAL_FIELDS
        wanted = {"session": result["session_id"], "parent_agent_id": ids.get(expect.parent), **expect.fields}
        wanted |= dict.fromkeys(("cwd", "project"), str(claude.project))
        assert {field: parts[0][field] for field in wanted} == wanted
        if expect.has_transcript:
            bill = billed([b for b in claude.bills if b.agent_id == agent_id or b.actor in expect.actors])
            assert {field: summed(parts, field) for field in bill} == bill
            assert parts[-1]["accuracy"] == "exact"  # on a busy machine an earlier part can precede the last rows


def test_a_forked_skill_typed_as_a_command_is_a_call_with_children(claude, rig):
    files = skill("audit", "<<a>> Audit.", "context: fork\n")
    claude.play(Scenario({"a": [Step([agent("child", "b")])], "b": work(1)}, [], prompt="/audit", files=files))
    child, parent = rig.lines()
    assert (child["parent_agent_id"], child["attributed_skill"]) == (parent["agent_id"], "audit")
    assert summed([child, parent]) == billed(claude.bills)["total_tokens"]


@pytest.mark.parametrize("has_daemon", [False, True], ids=["direct", "daemon"])
def test_a_subagent_that_runs_through_clear_is_one_call(claude, rig, has_daemon):
    def say(words):
        print(
            json.dumps({"type": "user", "message": {"role": "user", "content": words}}), file=process.stdin, flush=True
        )

    def last_step(request):
        if has_daemon:
            shown.extend(
                wait_until(
                    lambda: [
                        each for each in rig.json("top", "--scope", "subagents")["sessions"] if each["requests"] == 5
                    ]
                )
            )
        return Step()

    shown = []
    scenario = Scenario({"main": [Step([agent("[x] long", "a")])], "a": [*work(5, wait_s=0.8), last_step]}, [])
    flags = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    with rig.daemon() if has_daemon else nullcontext(), claude.playing(scenario, *flags) as process:
        say(scenario.prompt)
        wait_until(lambda: sum(bill.actor == "a" for bill in claude.bills) >= 2)
        say("/clear")
        wait_until(rig.lines)
        process.communicate(timeout=60)
    rig.fire(rig.session("later").event("SessionStart", source="startup"))

    assert len(list(rig.claude_folder.rglob("agent-*.jsonl"))) == 2
    [line] = rig.lines()
    assert [(each["session"], each["running"]) for each in shown] == [(line["session"], 1)] * has_daemon
    assert (line["status"], line["accuracy"]) == ("completed", "exact")
    assert line["total_tokens"] == billed([bill for bill in claude.bills if bill.agent_id])["total_tokens"]


def test_a_fork_from_an_earlier_message_does_not_count_its_parents_later_work(claude, rig):
    def turn(*flags):
        session = json.loads(claude.command("-p", "go", "--output-format", "json", *claude.plugin, *flags))[
            "session_id"
        ]
        bills.extend(claude.bills)
        return session

    bills = []
    session = turn()
    [transcript] = rig.claude_folder.rglob(f"{session}.jsonl")
    first_reply = [row["uuid"] for row in rows_in(transcript) if row["type"] == "assistant"][-1]
    for _ in range(2):
        turn("--resume", session)
    turn("--resume", session, "--resume-session-at", first_reply, "--fork-session")
    assert rig.tokens_by("kind") == {"main": billed(bills)["total_tokens"]}


def test_the_plugin_installs_from_its_marketplace_under_a_path_with_spaces(claude, rig):
    clone = rig.home / "my clone"
    for folder in (".claude-plugin", "hooks", "client", "collector"):
        shutil.copytree(ROOT / folder, clone / folder)
    assert "Validation passed" in claude.command("plugin", "validate", str(clone))
    claude.command("plugin", "marketplace", "add", str(clone))
    claude.command("plugin", "install", "subagent-metrics@submetrics")

    claude.plugin = []
    scenario = SCENARIOS["foreground"]
    claude.play(Scenario(scenario.script, [], files={"json.py": "raise SystemExit(2)"}))
    assert [line["skill"] for line in rig.lines()] == ["commit"]
