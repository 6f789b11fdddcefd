"""The budget, through the real hook and daemon. tests/real_claude/test_budget.py shows that Claude Code obeys."""

import itertools
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import wait_until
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
        assert [ask(rig, session, use=use) for use in uses] == answers  # a repeated event counts once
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
        rig.budget(session_calls=9, action="stop")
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
