"""The recipes for CI in the docs, run as they are written."""

import sys
import sysconfig
from pathlib import Path

from rig import ROOT, picked

from .claude import PROGRAM, billed
from .fake_api import Step
from .scenarios import Scenario, agent, skill, work


def run_recipe(claude, page, script, **variables):
    """On a runner with no submetrics but the clone. It has no network, so pip finds the libraries installed."""
    recipe = (ROOT / "docs" / page).read_text().partition("```sh\n")[2].partition("```")[0]
    libraries = claude.rig.home / "libraries"
    if not libraries.exists():
        (claude.project / "submetrics").symlink_to(ROOT)
        libraries.mkdir()
        for path in Path(sysconfig.get_path("purelib")).iterdir():
            if "submetrics" not in path.name:
                (libraries / path.name).symlink_to(path)
    claude.program = "/bin/sh"
    offline = {"PYTHONPATH": str(libraries), "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    job = {"PATH": f"{PROGRAM.parent}:{sys.base_prefix}/bin:/usr/bin:/bin", **offline, **variables}
    with claude.running(["-ec", recipe], script, job) as process:
        return process.communicate(timeout=240)[0], process.returncode


def test_a_job_leaves_a_redacted_log_of_all_that_it_spent_and_of_nothing_else(claude, rig):
    scenario = Scenario({"main": [Step([agent("[x] secret", "a")])], "a": work(2)}, [])
    claude.plugin = []
    claude.play(scenario)  # an earlier job on this runner
    assert run_recipe(claude, "teams.md", scenario.script, PROMPT=scenario.prompt)[1] == 0
    [artifact] = claude.project.glob("*.jsonl*")
    assert rig.json("--scope", "all", "-f", artifact)["total"]["total_tokens"] == billed(claude.bills)["total_tokens"]
    [call] = rig.json("log", "--scope", "subagents", "-f", artifact)["rows"]
    assert picked(call, "skill", "description", "project", "person") == ("x", None, "my project", "ci")


def test_the_gate_passes_and_then_fails_after_an_edit(claude):
    script = {"short": work(1), "long": work(4, usage={"output_tokens": 5000})}
    grade = {"grade.sh": "grep -q ok", ".gitignore": "submetrics\n"}
    claude.make_project(skill("review", "<<short>> Look.") | grade)
    (claude.project / "grade.sh").chmod(0o755)
    edited = claude.project / ".claude/skills/review/SKILL.md"
    for text, code, words in (("<<brief>>", 0, "Passed: no variant"), ("<<long>>", 1, "Failed: after")):
        edited.write_text(*skill("review", text).values())
        said, exited = run_recipe(claude, "guide.md", script, BASE="HEAD")
        assert (exited, words in said) == (code, True)
