"""Skills as the real Claude Code loads them."""

import json

import pytest

from rig import ROOT
from submetrics_collector.claude.skill_hashes import versions_of

from .fake_api import Step
from .scenarios import Scenario, agent, skill, work


def test_project_plugin_and_forked_skills_get_their_own_versions(claude, rig):
    files = skill("deploy") | skill("audit", "<<c>> Audit.", "context: fork\n")
    files |= {"acme/.claude-plugin/plugin.json": '{"name": "acme"}'}
    files |= {"acme/skills/review/SKILL.md": "---\nname: review\ndescription: r\n---\nLook.\n"}
    main = [Step([("Skill", {"skill": "deploy"})]), Step([agent("untagged", "a")])]
    main += [
        Step([("Skill", {"skill": "acme:review"})]),
        Step([agent("[review] x", "b")]),
        Step([("Skill", {"skill": "audit"})]),
    ]
    claude.play(Scenario({"main": main}, [], files=files, flags=("--plugin-dir", str(claude.project / "acme"))))

    folders = {"deploy": ".claude/skills/deploy", "acme:review": "acme/skills/review", "audit": ".claude/skills/audit"}
    wanted = {
        name: versions_of(str(claude.project / folder), None, float("inf"), is_late=False)[0]
        for name, folder in folders.items()
    }
    assert {line["attributed_skill"]: line["skill_version"] for line in rig.lines()} == wanted
    assert len(set(wanted.values())) == 3


def test_our_own_skill_loads_and_says_where_to_install_from(claude):
    claude.play(Scenario({"main": [Step([("Skill", {"skill": "subagent-metrics:costs"})])]}, []))
    sent = json.dumps(claude.requests[-1]["messages"])
    assert "submetrics summary --since 7d" in sent
    assert f'pipx install \\"{ROOT}' in sent


def test_moving_work_into_the_main_conversation_changes_a_run_as_it_changes_the_bill(claude, rig):
    script = {"delegate": [Step([agent("look", "a", model="haiku")])], "a": work(3), "inline": work(6)}
    before = claude.play(Scenario(script, [], prompt="/review", files=skill("review", "<<delegate>> Delegate.")))
    after = claude.play(Scenario(script, [], prompt="/review", files=skill("review", "<<inline>> Look yourself.")))
    old, new = rig.json("skill", "review")["rows"]
    assert new["change"] == pytest.approx(after["total_cost_usd"] / before["total_cost_usd"] - 1)
    assert old["median_main_cost_usd"] + old["median_subagents_cost_usd"] == pytest.approx(before["total_cost_usd"])
    assert (new["change"] > 0, new["compared"], new["calls"]) == (True, "all", 0)


def test_a_run_that_calls_a_second_skill_costs_what_was_billed(claude, rig):
    script = {
        "first": [Step([("Skill", {"skill": "lint"})])],
        "second": [*work(2), Step([agent("x", "a")])],
        "a": work(2),
    }
    files = skill("review", "<<first>> Look, then lint.") | skill("lint", "<<second>> Lint.")
    result = claude.play(Scenario(script, [], prompt="/review", files=files))
    report = rig.json("skill", "review")
    assert report["cost_per_run_usd"] == pytest.approx(result["total_cost_usd"])
    assert [each["skill"] for each in report["called_skills"]] == ["lint"]
