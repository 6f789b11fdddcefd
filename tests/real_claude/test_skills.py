"""Skills as the real Claude Code loads them."""

import json

from rig import ROOT
from submetrics_client.claude.skills import version_of

from .fake_api import Step
from .scenarios import Scenario, agent, skill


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
    wanted = {name: version_of(str(claude.project / folder), float("inf")) for name, folder in folders.items()}
    assert {line["attributed_skill"]: line["skill_version"] for line in rig.lines()} == wanted
    assert len(set(wanted.values())) == 3


def test_our_own_skill_loads_and_says_where_to_install_from(claude):
    claude.play(Scenario({"main": [Step([("Skill", {"skill": "subagent-metrics:costs"})])]}, []))
    sent = json.dumps(claude.requests[-1]["messages"])
    assert "submetrics summary --since 7d" in sent
    assert f'pipx install \\"{ROOT}' in sent
