"""Skills in transcripts that have no `attributionSkill`."""

import pytest

from rig import NOON, costing, picked
from submetrics_made_up.session import usage

COMMAND = "<command-message>{0}</command-message>\n<command-name>/{0}</command-name>"


@pytest.fixture
def main(rig):
    return rig.session(now=NOON).main()


def skills(rig):
    rig.run("backfill")
    lines = (*rig.main_lines(), *rig.lines())
    return [picked(line, "attributed_skill", "attributed_by", "requests") for line in lines]


def test_a_typed_command_holds_until_the_next_prompt_and_for_its_subagents(rig, main):
    main.ask("p1", COMMAND.format("acme:review"))
    main.hear("Review it.", isMeta=True)
    main.launch(agent := main.session.start("a", "look"), usage())
    agent.finish(usage())
    main.finish(usage())
    main.ask("p2")
    main.finish(usage())
    assert skills(rig) == [("acme:review", "inferred", 2), (None, None, 1), ("acme:review", "inferred", 1)]


@pytest.mark.parametrize(("is_error", "wanted"), [(False, {None: 1, "review": 2}), (True, {None: 3})])
def test_a_skill_call_holds_once_it_has_loaded(rig, main, is_error, wanted):
    main.ask("p1")
    main.respond(usage(1, 0, 0, 0), "tool_use", tool={"name": "Skill", "input": {"skill": "review"}})
    main.hear([{"tool_use_id": main.last_tool_use, "type": "tool_result", "content": "ok", "is_error": is_error}])
    main.work([usage(1, 0, 0, 0)])
    main.finish(usage(1, 0, 0, 0))
    rig.run("backfill")
    assert rig.tokens_by("skill") == wanted


@pytest.mark.parametrize(
    ("name", "follows"),
    [
        ("model", "<local-command-stdout>Set</local-command-stdout>"),
        ("init", "Write CLAUDE.md."),
        ("security-review", "You are a senior security engineer."),
        ("review", "\n   You are an expert code reviewer. Follow these steps:\n\n   1. If no PR number is provided in"),
    ],
)
def test_a_built_in_command_is_no_skill(rig, main, name, follows):
    main.ask("p1", COMMAND.format(name))
    main.hear(follows, isMeta=True)
    main.finish(usage())
    assert skills(rig) == [(None, None, 1)]


def test_a_command_that_a_result_quotes_is_no_skill(rig, main):
    main.ask("p1")
    main.work([usage()], result=COMMAND.format("review"))
    main.hear("A reminder.", isMeta=True)
    main.finish(usage())
    assert skills(rig) == [(None, None, 2)]


@pytest.mark.parametrize(
    ("name", "follows"),
    [("review", "You are an expert code reviewer."), ("security-review", "Base directory for this skill: /x")],
)
def test_a_persons_own_command_may_have_a_built_in_ones_name(rig, main, name, follows):
    main.ask("p1", COMMAND.format(name))
    main.hear(follows, isMeta=True)
    main.finish(usage())
    assert skills(rig) == [(name, "inferred", 1)]


def test_nothing_is_inferred_once_a_row_has_named_a_skill(rig, main):
    main.ask("p1")
    main.finish(usage(), attributionSkill="ship")
    main.ask("p2", COMMAND.format("loop"))
    main.hear("Repeat it.", isMeta=True)
    main.finish(usage())
    assert skills(rig) == [("ship", "claude-code", 1), (None, None, 1)]


def call_a_skill_late(main):
    """$10 before the skill, and $1 under it."""
    main.ask("p1")
    main.work([costing(10)], tool={"name": "Skill", "input": {"skill": "lint"}})
    main.work([costing(1)])


@pytest.mark.parametrize("report", [("log", "--sort", "cost"), ("session", "last")])
def test_a_stretch_has_a_row_for_each_of_its_skills(rig, main, report):
    call_a_skill_late(main)
    rig.run("backfill")
    assert [picked(row, "skill", "cost_usd") for row in rig.json(*report)["rows"]] == [(None, 10), ("lint", 1)]
