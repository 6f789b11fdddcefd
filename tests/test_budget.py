"""The budget, through the real hook and daemon. tests/real_claude/test_budget.py shows that Claude Code obeys."""

import itertools
import json
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import ROOT, costing, line, wait_until
from submetrics_collector.clock import stamp
from submetrics_ledger.config import Budget, SkillBudget
from submetrics_made_up.session import usage

USES = (f"use-{number}" for number in itertools.count())


@pytest.fixture
def session(rig):
    return rig.opened()


def ask(rig, session, tool="Agent", use=None, **tool_input):
    event = session.event("PreToolUse", tool_name=tool, tool_use_id=use or next(USES), tool_input=tool_input)
    return json.loads(rig.hook_output(event) or "null")


def denial(answer):
    decision = (answer or {}).get("hookSpecificOutput", {})
    return decision["permissionDecisionReason"] if decision.get("permissionDecision") == "deny" else None


def test_finished_and_running_subagents_count_against_the_dollars(rig, session):
    rig.budget(session_usd=3, action="block")
    done, running = (session.start(name, name, "claude-opus-5-6") for name in "ab")
    with rig.daemon():
        rig.spend(done, 2)
        rig.fire(done.finish(usage(0, 0, 0, 0)))
        assert ask(rig, session) is None
        rig.spend(running, 1.5)
        reason = wait_until(lambda: denial(ask(rig, session)))
        assert ask(rig, rig.opened("other")) is None
    assert all(words in reason for words in ("$3.50", "$3.00", "session_usd", "config.toml"))


def test_calls_that_are_checked_at_once_are_cut_at_the_limit(rig, session):
    rig.budget(session_calls=7, action="block")
    uses = [next(USES) for _ in range(20)]
    with rig.daemon(), ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda use: ask(rig, session, use=use), uses))
        assert answers.count(None) == 7
        again = [ask(rig, session, use=use) for use in uses]  # a repeated event counts once
    assert [each and denial(each) for each in again] == [each and denial(each) for each in answers]
    assert sum("systemMessage" in each for each in (*answers, *again) if each) == 1
    assert all("7 of its 7" in denial(answer) for answer in answers if answer)


@pytest.mark.parametrize("meta", [{}, {"toolUseId": None, "requestShape": None}], ids=["new release", "old release"])
def test_a_call_that_has_started_counts_once_also_after_a_restart(rig, session, meta):
    rig.budget(session_calls=2, action="block")
    with rig.daemon():
        for name in "ab":
            assert ask(rig, session, use=f"toolu_{name}") is None
            session.start(name, name, **meta)
        assert denial(ask(rig, session))
    with rig.daemon():
        assert denial(ask(rig, session))


def test_warn_speaks_once_for_each_budget(rig, session):
    rig.budget(session_calls=1)
    session.start("a", "first")
    with rig.daemon():
        [(key, message)] = ask(rig, session).items()
        assert (key, ask(rig, session)) == ("systemMessage", None)
        assert "session_calls" in message
    with rig.daemon():
        assert ask(rig, session) is None
        rig.budget(session_calls=2)
        assert "2 of its 2" in ask(rig, session)["systemMessage"]


def test_a_changed_config_applies_at_once_and_a_bad_one_changes_nothing(rig, session):
    with rig.daemon():
        assert ask(rig, session) is None
        rig.budget(session_calls=1, action="block")
        assert denial(ask(rig, session))
        rig.budget(session_calls=9, action="halt")
        assert denial(ask(rig, session))
        rig.budget(session_calls=2, action="block")
        assert ask(rig, session) is None


def test_it_fails_open(rig, session):
    rig.budget(session_calls=0, action="block")
    assert ask(rig, session) is None
    with rig.daemon() as daemon:
        assert denial(ask(rig, session))
        daemon.send_signal(signal.SIGSTOP)
        assert ask(rig, session) is None
    assert ask(rig, session) is None


def test_only_what_starts_a_subagent_is_denied(rig, session):
    rig.budget(session_usd=0, action="block")
    for name, header in (("plain", "description: no context: fork"), ("audit", 'context: "fork"  # apart')):
        (rig.claude_folder / "skills" / name).mkdir(parents=True)
        text = f"\ufeff---\r\n{header}\r\n---\r\ncontext: fork\r\n"
        (rig.claude_folder / "skills" / name / "SKILL.md").write_text(text)
    session.start("done", "x", name="bob").finish(usage())
    session.start("busy", "y")
    with rig.daemon():
        skills = {name: bool(ask(rig, session, "Skill", skill=name)) for name in ("plain", "audit", "absent")}
        messages = {to: bool(ask(rig, session, "SendMessage", to=to)) for to in ("done", "bob", "busy", "main")}
        tools = {tool: bool(ask(rig, session, tool)) for tool in ("Task", "Workflow", "TaskStop")}
    assert {name for name, denied in (skills | messages | tools).items() if denied} == {
        *("audit", "done", "bob", "Task", "Workflow")
    }


def test_one_warning_does_not_silence_the_other_limit(rig, session):
    rig.budget(session_calls=1, session_usd=3)
    agent = session.start("a", "first", "claude-opus-5-6")
    with rig.daemon():
        assert "session_calls" in ask(rig, session)["systemMessage"]
        rig.spend(agent, 5)
        message = wait_until(lambda: ask(rig, session))["systemMessage"]
        assert ("$5.00" in message, "session_calls" in message, ask(rig, session)) == (True, False, None)


def test_a_workflow_counts_from_its_check_and_not_again_when_its_agent_starts(rig, session):
    rig.budget(session_calls=2, action="block")
    with rig.daemon():
        assert ask(rig, session, "Workflow") is None
        session.start("a", "its agent", toolUseId=None, agentType="workflow-subagent")
        assert ask(rig, session, "Workflow") is None
        assert "2 of its 2" in denial(ask(rig, session, "Workflow"))


def uses_a_tool(rig, session, agent_id):
    event = session.event("PreToolUse", tool_name="Bash", agent_id=agent_id, tool_input={})
    return json.loads(rig.hook_output(event) or "{}").get("stopReason")


def test_the_day_counts_closed_and_open_sessions_once_and_not_yesterdays_parts(rig, session):
    rig.budget(day_usd=5, action="stop")
    rig.write(line("closed", session="gone", ts=stamp(time.time())), line("old", 10**6, session="gone"))
    session.now -= 2 * 86_400
    resumed = session.start("a", "x", "claude-opus-5-6")
    rig.fire(resumed.finish(costing(20)))
    other = rig.opened("other")
    rig.fire(other.start("b", "y", "claude-opus-5-6").finish(costing(2)))
    resumed.now = time.time()
    resumed.hear("Go on.")
    rig.spend(resumed, 1.5)
    with rig.daemon():
        assert uses_a_tool(rig, session, "a") is None
        rig.log.rename(rig.home / "moved.jsonl")
        rig.spend(resumed, 1)
        assert "today's sessions have spent $5.50" in uses_a_tool(rig, session, "a")


def test_a_limit_for_a_run_leaves_other_skills_and_later_runs_alone(rig, session):
    rig.configure('[budget]\naction = "stop"\n[budget.skills.review]\nrun_usd = 2')
    for name, tag, prompt in (("a", "acme:review", "one"), ("b", "commit", "one"), ("c", "review", "two")):
        session.prompt = prompt
        rig.spend(session.start(name, f"[{tag}] x", "claude-opus-5-6"), 1 if name == "c" else 3)
    with rig.daemon():
        assert [bool(uses_a_tool(rig, session, name)) for name in "abc"] == [True, False, False]


def test_a_skill_that_begins_within_a_stretch_is_charged_from_there(rig, session):
    rig.configure('[budget]\naction = "block"\n[budget.skills.lint]\nrun_usd = 2')
    (main := session.main()).ask("p")
    main.work([costing(10)], tool={"name": "Skill", "input": {"skill": "lint"}})
    rig.spend(main, 1)
    with rig.daemon():
        assert ask(rig, session) is None
        rig.spend(main, 2)
        assert "$3.00" in wait_until(lambda: denial(ask(rig, session)))


def test_the_main_conversation_counts_unless_the_scope_leaves_it_out(rig, session):
    (main := session.main()).ask("p")
    rig.spend(main, 2)
    with rig.daemon():
        rig.budget(session_usd=1, action="block")
        assert "this session has spent $2.00" in denial(ask(rig, session))
        rig.budget(session_usd=1, action="block", scope="subagents")
        assert ask(rig, session) is None


def test_a_model_with_no_rate_counts_at_the_highest_rates_and_is_named_when_that_decides(rig, session):
    rig.spend(session.start("a", "x", "claude-opus-5-6"), 2)
    session.start("b", "y", "claude-opus-9-0").work([costing(2)])
    with rig.daemon():
        rig.budget(session_usd=5, action="block")
        assert "$9.50 ($7.50 of it for a model with no rate" in denial(ask(rig, session))
        rig.budget(session_usd=1, action="block")
        assert "no rate" not in denial(ask(rig, session))


def test_a_limit_for_a_run_covers_the_skills_that_it_calls(rig, session):
    rig.configure('[budget]\naction = "stop"\n[budget.skills.review]\nrun_usd = 2')
    rig.spend(session.start("a", "[review] x", "claude-opus-5-6"), 1.5)
    rig.spend(session.start("b", "[lint] x", "claude-opus-5-6", parentAgentId="a"), 1.5)
    with rig.daemon():
        assert "this run of review has spent $3.00" in uses_a_tool(rig, session, "b")


def test_a_limit_on_calls_ends_only_those_beyond_it(rig, session):
    rig.budget(session_calls=2, action="stop")
    for name in "abc":
        session.now += 1
        session.start(name, name, toolUseId=None).work([usage()])
    with rig.daemon():
        assert [bool(uses_a_tool(rig, session, name)) for name in "abc"] == [False, False, True]


def test_a_daemon_that_says_it_is_ready_knows_what_open_sessions_have_spent(rig, session):
    rig.budget(session_usd=1, action="block")
    rig.spend(session.start("a", "x", "claude-opus-5-6"), 2)
    slow = rig.home / "slow/sitecustomize.py"  # as on a machine under load
    slow.parent.mkdir()
    slow.write_text(
        "import sys, time\n"
        "sys.addaudithook(lambda name, of: name == 'import' and of[0] == 'genai_prices' and time.sleep(2))"
    )
    with rig.daemon({"PYTHONPATH": str(slow.parent)}):
        assert "has spent $2.00" in denial(ask(rig, session))


def starts_python(rig):
    """Whether the command of PreToolUse starts a python3, here one that only says so."""
    (rig.home / "python3").write_text("#!/bin/sh\necho started")
    (rig.home / "python3").chmod(0o755)
    [group] = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
    env = rig.environment | {"PATH": str(rig.home), "CLAUDE_PLUGIN_ROOT": str(ROOT)}
    run = subprocess.run(group["hooks"][0]["command"], shell=True, env=env, capture_output=True, check=True)
    assert run.stderr == b""
    return bool(run.stdout)


def test_python_starts_for_a_tool_use_only_under_a_limit(rig):
    assert not starts_python(rig)
    rig.configure('[prices.x]\ninput = 1\n[budget] # session_usd\n# day_usd = 5\naction = "stop"\n')
    assert not starts_python(rig)
    for key in Budget(1, 1, "warn", 1, 1, skills={"x": SkillBudget(1)}).limits():
        rig.configure(f"\ufeff[budget]\r\n{key}=1")
        assert starts_python(rig)


def test_the_daemons_budget_applies_though_claude_code_has_another_config_folder(rig):
    rig.budget(session_usd=1)
    with rig.daemon():
        rig.environment["XDG_CONFIG_HOME"] = str(rig.home / "elsewhere")
        assert starts_python(rig)


def test_an_agent_that_is_a_hook_of_the_users_is_never_ended(rig, session):
    rig.budget(session_usd=0, action="stop")
    session.start("a", "x")
    with rig.daemon():
        assert [bool(uses_a_tool(rig, session, name)) for name in ("a", "hook-agent-1")] == [True, False]


def test_the_parent_is_told_once_even_after_a_restart(rig, session):
    rig.budget(session_usd=0, action="stop")
    session.start("a", "x")
    with rig.daemon():
        assert uses_a_tool(rig, session, "a")
    with rig.daemon():
        assert [b"incomplete" in rig.hook_output(session.event("UserPromptSubmit")) for _ in range(2)] == [True, False]
