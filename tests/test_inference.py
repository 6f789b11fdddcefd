"""Skills in transcripts that have no `attributionSkill`."""

import pytest

from rig import NOON, picked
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
    ("name", "follows"), [("model", "<local-command-stdout>Set</local-command-stdout>"), ("init", "Write CLAUDE.md.")]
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
