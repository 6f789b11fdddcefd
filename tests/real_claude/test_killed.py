"""The real Claude Code, killed while a subagent runs."""

from rig import picked, wait_until

from .claude import billed
from .fake_api import Step
from .scenarios import Scenario, agent, work


def test_the_daemon_logs_what_a_killed_claude_code_had_spent(claude, rig):
    def responses_on_disk():
        return sum(path.read_text().count('"name":"Bash","input"') for path in rig.claude_folder.rglob("agent-*.jsonl"))

    scenario = Scenario({"main": [Step([agent("[x] long", "a")])], "a": [*work(2), Step(wait_s=60)]}, [])
    with rig.daemon(), claude.playing(scenario, scenario.prompt) as process:
        wait_until(lambda: responses_on_disk() == 2)
        assert rig.lines() == []
        process.kill()
        [line] = wait_until(rig.lines)
    spent = billed([bill for bill in claude.bills if bill.agent_id])["total_tokens"]
    assert picked(line, "status", "skill", "total_tokens") == ("interrupted", "x", spent)
