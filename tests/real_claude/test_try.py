"""`submetrics try`, against an API that bills by what it is sent."""

import json
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from rig import ROOT, picked, wait_until

from .claude import billed
from .fake_api import Step
from .metered import MeteredApi
from .scenarios import agent, skill

SKILL = ".claude/skills/tidy/SKILL.md"
ALLOWED = ("--", "--allowedTools", "Bash,Agent")


def bash(command, **options):
    return Step([("Bash", {"command": command})], **options)


SCRIPT = {
    "old": [Step([agent("read", "all")])],
    "odd": [Step([agent("read", "all")])],
    "all": [bash("seq 3000"), bash("touch done")],
    "new": [Step([agent("read", "some")])],
    "some": [bash("touch done")],
    "typed": [bash("touch done")],
    "broken": [],
    "down": [Step(error=400)],
    "stuck": [bash("(setsid sleep 4321 &); sleep 4321")],
    "costly": [Step([("Glob", {"pattern": "*"})], {"output_tokens": 10_000}, wait_s=0.7)] * 9,
    "moved": [bash("echo '<<inner>>' | claude -p")],
    "inner": [Step(usage={"output_tokens": 50_000})],
    "personal": [Step([agent("help", "helping", subagent_type="helper")])],
}


def text(actor):
    return skill("tidy", f"<<{actor}>> Go.")[SKILL]


def put(path, words):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(words)


def edited(claude, before, after):
    claude.api = MeteredApi
    claude.make_project({SKILL: text(before)})
    put(claude.project / SKILL, text(after))


def tried(claude, *arguments, code=0, name="tidy", meanwhile=id):
    with claude.submetrics(["try", name, "--yes", "--format", "json", *arguments], SCRIPT) as process:
        meanwhile(process)
        result = json.loads(process.communicate(timeout=240)[0])
    assert process.returncode == code, result
    left = ("tmp/submetrics-*", "tmp/claude-*/*submetrics-*", ".claude/projects/*", ".claude/session-env/*")
    assert [path for pattern in left for path in claude.rig.home.glob(pattern)] == []
    return result


def actors(claude):
    return {bill.actor for bill in claude.bills}


def test_a_cheaper_edit_is_found_and_all_is_logged_once_under_the_real_project(claude, rig):
    edited(claude, "old", "new")
    claude.command("plugin", "marketplace", "add", str(ROOT))
    claude.command("plugin", "install", "subagent-metrics@submetrics")
    put(claude.project / ".claude/settings.local.json", json.dumps({"env": {"SUBMETRICS_LOG": str(rig.log)}}))
    result = tried(
        claude, "--runs", 5, "--check", "test -f done", "--subagent-model", "haiku", "--fail-over", "0%", *ALLOWED
    )

    assert [picked(row, "variant", "runs", "passed", "verdict") for row in result["rows"]] == [
        ("before (HEAD)", 5, 5, None),
        ("after", 5, 5, "cheaper"),
        ("subagents on haiku", 5, 5, "cheaper"),
    ]
    assert picked(result["rows"][1]["causes"][0], "cause", "name") == ("tool", "Bash")
    assert sum("haiku" in bill.model for bill in claude.bills if bill.agent_id) == 6 * 2
    rig.run("backfill")
    assert rig.tokens_by("project") == {str(claude.project): billed(claude.bills)["total_tokens"]}
    assert rig.json()["total"]["cost_usd"] == pytest.approx(result["spent_usd"])
    assert all(line["experiment"] for line in rig.lines() + rig.main_lines())
    assert rig.json("skill", "tidy")["rows"] == []
    assert "leave out 18 runs" in rig.run("skill", "tidy").stdout
    kept = Path(result["folder"])
    assert kept.stat().st_mode & 0o077 == 0
    assert (kept / "005-after/answer.txt").read_text() == "ok"
    assert "b/done" in (kept / "005-after/diff.patch").read_text()


def test_two_versions_that_do_the_same_work_cost_the_same(claude):
    edited(claude, "old", "odd")
    _, after = tried(claude, "--runs", 2, *ALLOWED)["rows"]
    assert abs(after["change"]) < 0.03


@pytest.mark.parametrize("manifest", [None, {"name": "acme"}], ids=["personal", "plugin"])
def test_equal_versions_of_a_skill_outside_the_project_cost_the_same(claude, rig, manifest):
    claude.api = MeteredApi
    claude.make_project({})
    root = rig.home / "acme" if manifest else rig.claude_folder
    for folder, actor in ((rig.home / "copy", "old"), (root, "odd")):
        put(folder / "skills/tidy/SKILL.md", text(actor))
        if manifest:
            put(folder / ".claude-plugin/plugin.json", json.dumps(manifest))
    flags, name = (("--plugin-dir", root), "acme:tidy") if manifest else ((), "tidy")
    _, after = tried(claude, "--runs", 2, "--against", rig.home / "copy", *ALLOWED, *flags, name=name)["rows"]
    assert {"old", "odd"} < actors(claude)
    assert abs(after["change"]) < 0.03


def test_a_skill_that_does_nothing_is_worse_and_fails_the_gate(claude):
    edited(claude, "typed", "broken")
    _, after = tried(claude, "--runs", 4, "--check", "test -f done", "--fail-over", "20%", *ALLOWED, code=1)["rows"]
    assert picked(after, "passed", "verdict", "cost_per_run_usd") == (0, "worse", None)


@pytest.mark.parametrize(
    ("before", "arguments", "words"),
    [
        ("typed", (), "--allowedTools Bash"),
        ("down", (), "scripted failure"),
        ("typed", ("--", "--settings", '{"skillOverrides": {"tidy": "off"}}'), "knows no skill"),
        ("typed", ("--prompt", "Hello."), "did not start the skill"),
        ("typed", ("--prepare", "echo no luck; false"), "no luck"),
        ("typed", ("--check", "./absent", *ALLOWED), "check could not run"),
        ("typed", ("--", "--no-such-flag"), "no-such-flag"),
    ],
)
def test_a_first_run_that_tells_nothing_stops_it(claude, before, arguments, words):
    edited(claude, before, "broken")
    result = tried(claude, *arguments, code=3)
    [void] = result["void_runs"]
    assert words in void["reason"]
    assert ([row["runs"] for row in result["rows"]], "broken" in actors(claude)) == ([0, 0], False)


def test_a_denied_tool_does_not_void_a_run_that_passed(claude):
    edited(claude, "typed", "broken")
    assert [row["passed"] for row in tried(claude, "--runs", 1, "--check", "grep ok")["rows"]] == [1, 1]


def test_a_forked_skills_api_error_is_named(claude):
    claude.make_project({SKILL: text("down").replace("\n---", "\ncontext: fork\n---")})
    [void] = tried(claude, "--subagent-model", "haiku", code=3)["void_runs"]
    assert "reported an error: API Error: 400" in void["reason"]


def test_a_claude_that_the_skill_starts_is_its_cost_and_one_that_the_check_starts_is_only_spent(claude, rig):
    edited(claude, "broken", "moved")
    result = tried(claude, "--runs", 1, "--check", "echo '<<inner>>' | claude -p", *ALLOWED)
    assert [round(row["cost_per_run_usd"]) for row in result["rows"]] == [0, 1]
    assert rig.tokens_by("project") == {str(claude.project): billed(claude.bills)["total_tokens"]}
    assert rig.json()["total"]["cost_usd"] == pytest.approx(result["spent_usd"])


def test_after_an_error_it_reports_and_logs_what_it_has(claude, rig):
    edited(claude, "broken", "quiet")
    obstacle = 'for each in ~/.local/state/submetrics/experiments/*/004*/; do mkdir "$each/diff.patch"; done; :'
    result = tried(claude, "--prepare", obstacle, code=3)
    assert ("diff.patch" in result["stopped"], [row["runs"] for row in result["rows"]]) == (True, [1, 0])
    assert rig.json()["total"]["total_tokens"] == billed(claude.bills)["total_tokens"]
    assert rig.json()["total"]["cost_usd"] == pytest.approx(result["spent_usd"])


def sleepers():
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "4321"]]


@pytest.mark.parametrize("how", ["timeout", "interrupt"])
def test_it_ends_what_it_started_and_logs_what_that_spent(claude, rig, how):
    def interrupt(process):
        wait_until(lambda: len(sleepers()) == 2)
        if how == "interrupt":
            process.send_signal(signal.SIGINT)

    edited(claude, "typed", "stuck")
    limit, code = ("8s", 0) if how == "timeout" else ("5m", 130)
    result = tried(claude, "--runs", 1, "--timeout", limit, *ALLOWED, code=code, meanwhile=interrupt)
    assert picked(result["rows"][1], "runs", "finished_runs") == (int(how == "timeout"), 0)
    assert sleepers() == []
    assert rig.json()["total"]["total_tokens"] == billed(claude.bills)["total_tokens"]


def cases(claude, *graders):
    for number, grader in enumerate(graders):
        put(claude.project / f"cases/{number}/prompt.md", "---\nallowed_tools: [Glob]\n---\n/tidy")
        put(claude.project / f"cases/{number}/graders/it.md", grader)
    return "--evals", "cases"


@pytest.mark.parametrize("has_evals", [False, True])
def test_the_cap_holds_within_a_run(claude, has_evals):
    edited(claude, "costly", "broken")
    how = cases(claude, "---\ntype: regex\npattern: ok\n---\n") if has_evals else ALLOWED
    result = tried(claude, "--max-usd", 0.5, *how)
    assert "cap" in result["stopped"]
    assert 0.5 <= result["spent_usd"] < 0.95  # a request costs over $0.20


def test_evals_grade_each_case_and_the_judge_is_not_the_skills(claude, rig):
    edited(claude, "broken", "quiet")
    result = tried(
        claude, "--runs", 2, *cases(claude, "---\ntype: regex\npattern: ok\n---\n", "---\ntype: llm\n---\nGood?")
    )
    assert [picked(row, "runs", "passed") for row in result["rows"]] == [(2, 1), (2, 1)]
    assert {"broken", "quiet"} < actors(claude)
    own = [bill for bill in claude.bills if bill.actor]
    assert rig.tokens_by("skill")["tidy"] == billed(own)["total_tokens"]
    total = rig.json()["total"]
    assert (total["cost_usd"] < result["spent_usd"], total["inexact_calls"] > 0) == (True, True)
    assert not (claude.project / "cases/results").exists()


def test_evals_run_a_skill_named_like_a_built_in_command_with_its_own_agent(claude):
    claude.make_project(
        {
            ".claude/skills/review/SKILL.md": "---\ndescription: reviews\ncontext: fork\nagent: helper\n---\n<<own>>",
            ".claude/agents/helper.md": "---\nname: helper\ndescription: helps\nmodel: sonnet\n---\nHelp.",
            "cases/it/prompt.md": "/review it",
            "cases/it/graders/it.md": "---\ntype: regex\npattern: ok\n---\n",
        }
    )
    tried(claude, "--runs", 1, "--evals", "cases", "--subagent-model", "haiku", name="review")
    assert [(bill.actor, bill.model.split("-")[1]) for bill in claude.bills] == [
        ("own", "sonnet"),
        ("own", "haiku"),
    ] * 2


def test_a_personal_skill_is_tried_with_its_scripts_and_agents(claude, rig):
    def write(root, version):
        put(root / "skills/tidy/SKILL.md", text("personal") + "Run ~/.claude/skills/tidy/go.sh")
        put(root / "skills/tidy/go.sh", version)
        put(root / "agents/helper.md", f"---\nname: helper\ndescription: helps\n---\nYou are {version}.")

    claude.make_project({})
    write(rig.claude_folder, "young")
    write(rig.home / "copy", "elderly")
    check = "cat ../../plugin/skills/tidy/go.sh; git status --short"
    result = tried(claude, "--runs", 1, "--against", rig.home / "copy", "--check", check, *ALLOWED)
    assert [path.read_text() for path in sorted(Path(result["folder"]).glob("*/check.txt"))] == ["elderly", "young"] * 2
    sent = [json.dumps(each) for each in claude.requests]
    assert [sum(f"You are {version}" in each for each in sent) for version in ("elderly", "young")] == [2, 2]
    assert not any("~/.claude/skills/tidy" in each for each in sent)
    assert {line["attributed_skill"] for line in rig.lines()} == {"tidy"}


def test_an_installed_plugins_skill_is_tried_against_its_own_history(claude, rig):
    claude.make_project({})
    market = rig.home / "market"
    listing = {"name": "market", "owner": {"name": "acme"}, "plugins": [{"name": "acme", "source": "./acme"}]}
    put(market / ".claude-plugin/marketplace.json", json.dumps(listing))
    put(market / "acme/.claude-plugin/plugin.json", json.dumps({"name": "acme", "version": "1.0.0"}))
    put(market / "acme/skills/tidy/SKILL.md", text("first"))
    commit = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start"
    subprocess.run(commit, shell=True, cwd=market, env=rig.environment, check=True)
    claude.command("plugin", "marketplace", "add", str(market))
    claude.command("plugin", "install", "acme@market")
    put(market / "acme/skills/tidy/SKILL.md", text("second"))
    tried(claude, "--runs", 1, name="acme:tidy")
    assert [bill.actor for bill in claude.bills] == ["first", "second"] * 2
    assert rig.tokens_by("skill").keys() == {"acme:tidy"}
