"""What a person sees of us inside Claude Code."""

import json
import re
import time

import pytest

from rig import PROGRAM, line, need
from submetrics_collector.clock import stamp

from .fake_api import Step
from .scenarios import Scenario, agent, skill, work
from .terminal import terminal
from .test_stop import DOLLAR, MOST_EXCESS, SPENDS, heard_by, requests


def test_the_status_line_the_row_a_stop_and_the_slash_command(claude, rig):
    rig.budget(session_usd=3, action="stop", scope="subagents")
    rig.write(line("before", 100_000, ts=stamp(time.time() - 60)))
    status = {"type": "command", "command": f"{PROGRAM} statusline", "refreshInterval": 1}
    (rig.claude_folder / "settings.json").write_text(json.dumps({"statusLine": status}))
    has_looked = []

    def hold_on(request):
        while not has_looked:
            time.sleep(0.1)
        return SPENDS[0]

    script = {"main": [Step([agent("read the diff", "a")])], "a": [*work(1, usage=DOLLAR), hold_on, *SPENDS]}
    scenario = Scenario(script, [], files=skill("review", "<<main>>"), env={"PATH": f"{PROGRAM.parent}:/usr/bin:/bin"})
    with rig.daemon(), terminal(claude, scenario) as it:
        try:
            it.start()
            it.type("/review")
            it.until(r"\(subagents \$1\.00, \d+%\) · review \$1\.\d\d \(usually \$2\.00\) · \$2\.00 left of \$3\.00")
            it.until(r"\[review\] read the diff")
        finally:
            has_looked.append(True)
        it.until("submetrics budget: stopped the subagent")
        it.settle()
        it.until(r"over the limit of \$3\.00")
        asked = len(claude.requests)
        it.ask("/submetrics")
        it.until("output")
        spent = re.search(r"review (\S+) \(usually", it.screen())[1]
        assert f"1 call, {spent}" in it.screen()
        assert re.search(r"interrupted: read the diff +review +\$\d\.00", it.screen())
        assert len(claude.requests) == asked
        it.ask("<<other>> hello")
        assert "interrupted: read the diff" not in json.dumps(claude.requests)


def test_the_reason_for_several_denials_in_one_response_is_shown_once(claude, rig):
    rig.budget(session_calls=0, action="block")
    script = {"main": [Step([agent(name, name) for name in "abc"])]}
    with rig.daemon(), terminal(claude, Scenario(script, [])) as it:
        it.start()
        it.ask("<<main>> go", main=2)
        assert it.screen().count("submetrics budget: this session has made") == 1


def test_a_warning_shows_while_the_main_conversation_waits(claude, rig):
    rig.budget(session_usd=1)
    script = {"main": [Step([agent("x", "a")])], "a": [*work(3, usage=DOLLAR, wait_s=1), Step(wait_s=60)]}
    with rig.daemon(), terminal(claude, Scenario(script, [])) as it:
        it.start()
        it.type("<<main>> go")
        it.until("submetrics budget", timeout=30)
        assert "Waiting for 1 background agent" in it.screen()


@pytest.mark.parametrize("mode", ["in-process", "tmux"])
def test_the_lead_of_a_stopped_teammate_is_told(claude, rig, mode):
    need("tmux")
    rig.budget(call_usd=2, action="stop")
    script = {"main": [Step([agent("build", "a", name="builder")])], "a": work(12, usage=DOLLAR, wait_s=0.5)}
    with rig.daemon(), terminal(claude, Scenario(script, [], env={"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"})) as it:
        it.start("--teammate-mode", mode)
        it.ask("<<main>> go", a=2)
        it.ask("<<other>> is it done?")
        assert "incomplete" in heard_by(claude, "main")
        assert requests(claude)["a"] <= 2 + MOST_EXCESS
