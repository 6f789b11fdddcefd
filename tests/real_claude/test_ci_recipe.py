"""The recipes for CI in the docs, run as they are written."""

from rig import PROGRAM as SUBMETRICS
from rig import ROOT, picked

from .claude import PROGRAM, billed
from .fake_api import Step
from .scenarios import Scenario, agent, skill, work


def run_recipe(claude, page, script, **variables):
    recipe = (ROOT / "docs" / page).read_text().partition("```sh\n")[2].partition("```")[0]
    if not (claude.project / "submetrics").exists():
        (claude.project / "submetrics").symlink_to(ROOT)
    claude.program = "/bin/sh"
    job = {"PATH": f"{PROGRAM.parent}:{SUBMETRICS.parent}:/usr/bin:/bin", **variables}
    with claude.running(["-ec", recipe], script, job) as process:
        return process.communicate(timeout=240)[0], process.returncode


def test_a_job_leaves_a_redacted_log_of_all_that_it_spent(claude, rig):
    scenario = Scenario({"main": [Step([agent("[x] secret", "a")])], "a": work(2)}, [])
    claude.make_project({})
    assert run_recipe(claude, "teams.md", scenario.script, PROMPT=scenario.prompt, JOB_ID="7")[1] == 0
    whole = rig.json("--scope", "all", "-f", claude.project / "metrics-7.jsonl")["total"]
    assert whole["total_tokens"] == billed(claude.bills)["total_tokens"]
    [call] = rig.json("log", "-f", claude.project / "metrics-7.jsonl")["rows"]
    spent = billed([bill for bill in claude.bills if bill.agent_id])["total_tokens"]
    assert picked(call, "skill", "description", "project", "total_tokens") == ("x", None, "my project", spent)


def test_the_gate_passes_and_then_fails_after_an_edit(claude):
    script = {"short": work(1), "long": work(4)}
    claude.make_project(skill("review", "<<short>> Look.") | {"baseline.jsonl": ""})
    assert run_recipe(claude, "compare.md", script)[1] == 3
    (claude.project / "runs.jsonl").replace(claude.project / "baseline.jsonl")
    assert run_recipe(claude, "compare.md", script)[1] == 0
    (claude.project / ".claude/skills/review/SKILL.md").write_text(*skill("review", "<<long>> Look hard.").values())
    said, code = run_recipe(claude, "compare.md", script)
    assert (code, "Failed: review" in said) == (1, True)
