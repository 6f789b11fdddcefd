"""The real Claude Code under a budget that stops."""

import json
import time
from collections import Counter

import pytest

from rig import line, picked, summed
from submetrics_collector.clock import stamp
from submetrics_made_up.session import usage

from .claude import billed
from .fake_api import Step
from .scenarios import WORKFLOW, Scenario, agent, resume_as, skill, waited, work

DOLLAR = usage(5, 49_999, 0, 0, cache_creation={})  # on Opus
SPENDS = work(12, usage=DOLLAR, wait_s=0.05)
MOST_EXCESS = 3
FORKED = skill("audit", "<<a>> Audit.", "context: fork\n")


def play(claude, rig, script, **scenario):
    """Return what the user was told."""
    scenario = Scenario(script, [], **scenario)
    with rig.daemon(), claude.playing(scenario, scenario.prompt, "--output-format", "stream-json", "--verbose") as run:
        rows = map(json.loads, run.communicate(timeout=120)[0].splitlines())
    return [
        row["content"] for row in rows if row["type"] == "system" and "submetrics budget" in str(row.get("content"))
    ]


def requests(claude):
    return Counter(bill.actor for bill in claude.bills)


def heard_by(claude, actor):
    return json.dumps(
        [each["messages"] for each in claude.requests if f"<<{actor}>>" in json.dumps(each["messages"][0])]
    )


WAYS = {
    "foreground": {"main": [Step([waited("x", "a")])]},
    "background": {"main": [Step([agent("x", "a")])]},
    "forked": {"main": [Step([("Skill", {"skill": "audit"})])]},
    "workflow": {"main": [Step([("Workflow", {"script": WORKFLOW})])]},
    "nested": {"main": [Step([waited("p", "p")])], "p": [Step([waited("x", "a")])]},
    "nested in the background": {"main": [Step([agent("p", "p")])], "p": [Step([agent("x", "a")])]},
}


@pytest.mark.parametrize("way", WAYS)
def test_a_subagent_past_its_limit_is_ended_and_its_parent_and_the_user_are_told(claude, rig, way):
    rig.budget(call_usd=2, action="stop")
    told = play(claude, rig, {**WAYS[way], "a": SPENDS}, files=FORKED)
    assert 2 <= requests(claude)["a"] <= 2 + MOST_EXCESS
    [stopped] = {bill.agent_id for bill in claude.bills if bill.actor == "a"}
    own = [each for each in rig.lines() if each["agent_id"] == stopped]
    assert picked(own[-1], "status", "over_budget", "accuracy") == ("interrupted", True, "exact")
    assert summed(rig.lines()) == billed([bill for bill in claude.bills if bill.agent_id])["total_tokens"]
    for words in (*(heard_by(claude, actor) for actor in WAYS[way]), *told[:1], str(told)):
        assert all(each in words for each in (stopped, "incomplete", "raise call_usd", "config.toml"))


@pytest.mark.parametrize(
    "config",
    ["session_usd = 4", "day_usd = 14", "[budget.skills.review]\nrun_usd = 4"],
    ids=["session", "day", "run"],
)
def test_a_wave_ends_within_three_requests_each(claude, rig, config):
    rig.configure(f'[budget]\naction = "stop"\nscope = "subagents"\n{config}\n')
    today, yesterday = stamp(time.time()), stamp(time.time() - 86_400)
    rig.write(line("earlier", 500_000, ts=today), line("old", 5_000_000, ts=yesterday))
    wave = [agent("[review] x", "a") for _ in range(3)]
    told = play(claude, rig, {"main": [Step(wave)], "a": SPENDS}, env={"TZ": "UTC"})
    assert 4 <= requests(claude)["a"] <= 4 + 3 * MOST_EXCESS
    assert [each["status"] for each in rig.lines()[2:]] == ["interrupted"] * 3
    assert config.split()[-3] in str(told)


@pytest.mark.parametrize("scope", ["all", "subagents"])
def test_the_main_turn_ends_only_if_it_is_in_scope(claude, rig, scope):
    rig.budget(session_usd=2, action="stop", scope=scope)
    play(claude, rig, {"main": SPENDS})
    assert requests(claude)["main"] in (range(2, 3 + MOST_EXCESS) if scope == "all" else [13])
    assert rig.main_lines()[0]["status"] == ("interrupted" if scope == "all" else "completed")


def test_a_raised_limit_lets_a_stopped_subagent_go_on(claude, rig):
    def raise_and_resume(request):
        rig.budget(session_usd=100, action="stop")
        return resume_as("b")(request)

    rig.budget(session_usd=2, action="stop", scope="subagents")
    play(claude, rig, {"main": [Step([waited("x", "a")]), raise_and_resume], "a": SPENDS, "b": work(2)})
    assert requests(claude)["b"] == 3
    assert [each["status"] for each in rig.lines()] == ["interrupted", "completed"]


def test_block_ends_a_forked_skill_whose_file_is_not_found_and_lets_running_work_finish(claude, rig):
    rig.budget(session_usd=2, action="block")
    files = {".claude/commands/team/check.md": "---\ndescription: c\ncontext: fork\n---\n<<b>> Check.\n"}
    main = [Step([waited("x", "a")]), Step([("Skill", {"skill": "team:check"})])]
    told = play(claude, rig, {"main": main, "a": SPENDS[:5], "b": SPENDS}, files=files)
    assert (requests(claude)["a"], requests(claude)["b"]) == (6, 1)
    assert [each["status"] for each in rig.lines()] == ["completed", "interrupted"]
    assert "session_usd" in str(told)


@pytest.mark.parametrize("start", [agent, waited])
def test_warn_speaks_when_a_single_wave_passes_the_limit(claude, rig, start):
    rig.budget(session_usd=3)
    told = play(claude, rig, {"main": [Step([start("x", "a") for _ in range(4)])], "a": [Step(usage=DOLLAR)]})
    assert ["the limit is $3.00" in words for words in told] == [True]


def test_a_run_with_denied_calls_says_so(claude, rig):
    rig.budget(session_calls=2, action="block")
    play(claude, rig, {"main": [Step([waited("[review] x", "a") for _ in range(4)])]})
    [run] = rig.json("skill", "review")["runs"]
    assert picked(run, "calls", "denied_calls", "over_budget") == (2, 2, True)


def test_without_a_daemon_the_work_goes_on_and_the_user_is_told_once(claude, rig):
    rig.budget(session_usd=1, action="stop")
    scenario = Scenario({"main": [*work(2), Step([waited("x", "a")])], "a": SPENDS[:5]}, [])
    with claude.playing(scenario, scenario.prompt, "--output-format", "stream-json", "--verbose") as run:
        output = run.communicate(timeout=120)[0]
    assert (requests(claude)["a"], output.count("no daemon answers")) == (6, 1)


def test_the_turn_of_a_notification_starts_no_further_wave_of_a_run_past_its_limit(claude, rig):
    rig.configure('[budget]\naction = "block"\n[budget.skills.review]\nrun_usd = 2')
    main = [Step([agent("first", "a")]), Step(), Step([agent("second", "b")])]
    script = {"main": main, "a": work(3, usage=DOLLAR, wait_s=0.3), "b": SPENDS}
    play(claude, rig, script, prompt="/review", files=skill("review", "<<main>>"))
    assert (requests(claude)["a"], requests(claude)["b"] <= 1, "run_usd" in str(claude.requests)) == (4, True, True)
