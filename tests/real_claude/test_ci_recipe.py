"""The recipe in docs/teams.md, run as it is written."""

from rig import PROGRAM as SUBMETRICS
from rig import ROOT, picked

from .claude import PROGRAM, billed
from .fake_api import Step
from .scenarios import Scenario, agent, work


def test_a_job_leaves_a_redacted_log_of_all_that_it_spent(claude, rig):
    recipe = (ROOT / "docs/teams.md").read_text().partition("```sh\n")[2].partition("```")[0]
    scenario = Scenario({"main": [Step([agent("[x] secret", "a")])], "a": work(2)}, [])
    claude.make_project({})
    (claude.project / "submetrics").symlink_to(ROOT)
    claude.program = "/bin/sh"
    job = {"PATH": f"{PROGRAM.parent}:{SUBMETRICS.parent}:/usr/bin:/bin", "PROMPT": scenario.prompt, "JOB_ID": "7"}
    with claude.running(["-ec", recipe], scenario.script, job) as process:
        process.communicate(timeout=120)
    assert process.returncode == 0
    whole = rig.json("--scope", "all", "-f", claude.project / "metrics-7.jsonl")["total"]
    assert whole["total_tokens"] == billed(claude.bills)["total_tokens"]
    [call] = rig.json("log", "-f", claude.project / "metrics-7.jsonl")["rows"]
    spent = billed([bill for bill in claude.bills if bill.agent_id])["total_tokens"]
    assert picked(call, "skill", "description", "project", "total_tokens") == ("x", None, "my project", spent)
