"""A subscriber's limits, with an API that plays a plan: each request uses two points."""

import json
import re
import time
from pathlib import Path

import pytest

from rig import PROGRAM, picked
from submetrics_collector.log.outsiders import Outsiders

from .fake_api import FakeApi, Step
from .scenarios import Scenario, agent, skill, waited, work
from .terminal import terminal
from .test_stop import heard_by

SAME = {
    "input_tokens": 5,
    "output_tokens": 500,
    "cache_read_input_tokens": 60_000,
    "cache_creation_input_tokens": 0,
    "cache_creation": {},
}
PACED = {"usage": SAME, "wait_s": 0.2}
SCRIPT = {
    "review": [Step([waited("read", "a")], **PACED), Step(**PACED)],
    "a": [*work(5, **PACED), Step(**PACED)],
    "commit": [*work(2, **PACED), Step(**PACED)],
}
GRADER = "---\ntype: regex\npattern: ok\n---\n"
FILES = skill("review", "<<review>>") | skill("commit", "<<commit>>")


class Plan:
    def __init__(self):
        self.used, self.resets = 10, int(time.time()) + 7200


@pytest.fixture
def plan(claude):
    plan = Plan()

    class Api(FakeApi):
        def response_headers(self):
            plan.used += 2
            figures = {"status": "allowed", "representative-claim": "five_hour", "reset": plan.resets}
            figures |= {"5h-utilization": plan.used / 100, "5h-reset": plan.resets}
            figures |= {"7d-utilization": plan.used / 1000, "7d-reset": plan.resets + 400_000}
            return {f"anthropic-ratelimit-unified-{name}": value for name, value in figures.items()}

    claude.api, claude.login = Api, {"CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-placeholder"}
    return plan


def ask(claude, prompt, script=SCRIPT, *flags):
    with claude.running(["-p", prompt, *flags, *claude.plugin, "--allowedTools", "Bash,Agent"], script) as process:
        process.communicate(timeout=120)


def test_each_rise_goes_to_its_skill_or_elsewhere(claude, rig, plan):
    claude.make_project(FILES)
    ask(claude, "/review")
    plan.used += 20
    ask(claude, "/commit")
    five_hour, week = rig.json("limits")["windows"]
    assert picked(five_hour, "kind", "used_percent") == ("five_hour", 52)
    points = {row["key"]: row["points"] for row in five_hour["rows"]} | {None: five_hour["elsewhere_points"]}
    assert points == pytest.approx({"review": 16, "commit": 6, None: 30}, abs=2.5)
    assert sum(points.values()) == pytest.approx(52)
    assert picked(week, "used_percent", "elsewhere_points") == (5.2, pytest.approx(3, abs=0.25))
    assert rig.json("skill", "review")["rows"][0]["points_per_run"] == pytest.approx(points["review"])


def test_try_gives_the_points_of_each_variant(claude, rig, plan):
    claude.make_project(FILES)
    (claude.project / ".claude/skills/review/SKILL.md").write_text(*skill("review", "<<commit>>").values())
    arguments = ["try", "review", "--runs", 2, "--yes", "--format", "json", "--", "--allowedTools", "Bash,Agent"]
    with claude.submetrics(arguments, SCRIPT) as process:
        rows = json.loads(process.communicate(timeout=240)[0])["rows"]
    assert [row["points_per_run"] for row in rows] == pytest.approx([16, 6], abs=2)


@pytest.mark.parametrize("has_evals", [False, True])
@pytest.mark.parametrize("has_key", [False, True])
def test_a_subscribers_try_is_outside_the_limits_only_with_an_api_key(claude, rig, plan, has_evals, has_key):
    claude.make_project(FILES | {"cases/it/prompt.md": "/commit", "cases/it/graders/it.md": GRADER})
    ask(claude, "/review")
    if has_key:
        claude.api, claude.login = FakeApi, {}
    arguments = ["try", "commit", "--runs", 1, "--yes", "--subagent-model", "haiku", *["--evals", "cases"] * has_evals]
    with claude.submetrics(arguments, {}) as process:
        process.communicate(timeout=240)
    sessions = {each["session"] for each in rig.main_lines() if "experiment" in each}
    assert list(map(Outsiders.recent(rig.places.samples).include, sessions)) == [has_key] * 4


def test_with_an_api_key_nothing_is_stored(claude, rig):
    claude.make_project(FILES)
    ask(claude, "/review")
    assert (len(rig.lines()), Path(rig.places.samples).exists()) == (1, False)
    assert "subscriber" in rig.run("limits").stdout


def test_a_limit_denies_a_subagent_at_the_response_that_reaches_it_and_the_user_goes_on(claude, rig, plan):
    rig.budget(five_hour_percent=85, action="stop")
    plan.used = 84
    with rig.daemon():
        ask(claude, "<<main>>", {"main": [Step([agent("x", "a")]), *work(2)]})
    assert [bill.actor for bill in claude.bills] == ["main"] * 4
    assert re.search(r"86% of the five-hour limit is used, .* resets at \d\d:\d\d", heard_by(claude, "main"))


def test_the_status_line_leads_with_the_limits_and_warns_of_the_cache(claude, rig, plan):
    rig.claude_folder.mkdir()
    later = "import time; now = time.time; time.time = lambda: now() + 250; "
    later += "from submetrics_cli.statusline import main; main()"
    command = f"if test -e ~/later; then {PROGRAM.with_name('python')} -c '{later}'; else {PROGRAM} statusline; fi"
    status = {"type": "command", "command": command, "refreshInterval": 1}
    (rig.claude_folder / "settings.json").write_text(json.dumps({"statusLine": status}))
    with terminal(claude, Scenario(SCRIPT, [], files=FILES)) as it:
        it.start()
        it.ask("/review", a=6)
        it.until(rf"5h {plan.used}% · week \d% · review \d\d points")
        (rig.home / "later").touch()
        it.ask("<<commit>>", commit=3)
        it.until(r"cache expires in \d min, then a prompt costs \$0\.15")


def test_a_session_that_goes_on_with_an_api_key_is_not_limited_until_it_returns(claude, rig, plan):
    rig.budget(five_hour_percent=85, action="stop")
    plan.used, subscriber, started = 90, (claude.api, claude.login), []
    with rig.daemon():
        for number, (claude.api, claude.login) in enumerate([subscriber, (FakeApi, {}), subscriber]):
            plan.used = 90  # so the last session has no new figure to store
            script = {f"turn{number}": [Step([waited("x", "a")])], "a": work(2)}
            ask(claude, f"<<turn{number}>>", script, *["--continue"] * bool(number))
            started.append([bill.actor for bill in claude.bills].count("a"))
    assert (started, len({line["session"] for line in rig.main_lines()})) == ([0, 3, 0], 1)


def test_work_with_an_api_key_gets_no_points(claude, rig, plan):
    claude.make_project(FILES)
    subscriber = claude.api, claude.login
    for claude.api, claude.login, prompt in [
        (*subscriber, "/commit"),
        (FakeApi, {}, "/review"),
        (*subscriber, "/commit"),
    ]:
        ask(claude, prompt)
    five_hour, _ = rig.json("limits")["windows"]
    assert [picked(row, "key", "runs") for row in five_hour["rows"]] == [("commit", 2)]


def test_with_no_plugin_the_status_line_stores_the_samples(claude, rig, plan):
    rig.claude_folder.mkdir()
    status = {"type": "command", "command": f"{PROGRAM} statusline", "refreshInterval": 1}
    (rig.claude_folder / "settings.json").write_text(json.dumps({"statusLine": status}))
    claude.plugin = []
    with terminal(claude, Scenario(SCRIPT, [], files=FILES)) as it:
        it.start()
        it.ask("/review", a=6)
        it.until(rf"5h {plan.used}% ")
    assert rig.json("limits")["windows"][0]["used_percent"] == plan.used
