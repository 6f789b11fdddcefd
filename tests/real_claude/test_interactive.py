"""What people do to a session in a terminal, against what the API billed."""

import pytest

from rig import need, picked, summed

from .claude import billed
from .fake_api import Step
from .scenarios import Scenario, agent, skill, waited, work
from .terminal import CLEAR_LINE, DOWN, ENTER, ESC, UP, terminal

TEAMS = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
SUBAGENTS = ("a", "b", "slow", "stuck", "mate", "again")
SCRIPT = {
    "first": [Step([agent("[x] first", "a")])],
    "a": work(2),
    "second": [Step([("Skill", {"skill": "deploy"})]), Step([agent("second", "b")])],
    "b": work(1),
    "long": [Step([agent("[x] long", "slow")])],
    "slow": [*work(2), *work(2, wait_s=4)],
    "wait": [Step([waited("[x] stuck", "stuck")])],
    "stuck": [*work(2), Step(wait_s=60, error=400)],
    "hire": [Step([agent("[team] build", "mate", name="builder")])],
    "mate": work(2),
    "nudge": [Step([("SendMessage", {"to": "builder", "message": "<<again>> more", "summary": "more"})])],
    "again": work(1),
    "chat": work(1),
}


def between_two_prompts(command):
    def play(it):
        it.start()
        it.ask("<<first>> go", a=3)
        it.ask(command)
        it.ask("<<second>> go", b=2)
        it.exit()

    return play


def while_one_runs(command):
    def play(it):
        it.start()
        it.type("<<long>> go")
        it.until_billed("slow", 2)
        it.ask(command, slow=5)
        it.exit()

    return play


def to_background(it):
    it.start()
    it.type("<<long>> go")
    it.until_billed("slow", 2)
    it.type("/exit")
    it.until("Move to background")
    it.press(DOWN, ENTER)
    it.settle(slow=5)
    it.until(lambda: it.claude.rig.lines()[-1]["status"] == "completed")
    it.settle()


def compact_and_fork(it):
    it.start()
    it.ask("<<first>> go", a=3)
    it.ask("/compact")
    it.ask("<<chat>> go", chat=2)
    it.exit()
    it.start("--continue", "--fork-session")
    it.ask("<<second>> go", b=2)
    it.exit()


def fork_just_after_compacting(it):
    it.start()
    it.ask("<<first>> go", a=3)
    it.ask("/compact")
    it.exit()
    it.start("--continue", "--fork-session")
    it.ask("<<second>> go", b=2)
    it.exit()


def rewind_and_branch(it):
    it.start()
    it.ask("<<first>> go", a=3)
    it.ask("<<chat>> go", chat=2)
    it.type("/rewind")
    it.until("Rewind")
    it.press(UP, ENTER)
    it.until("Restore conversation")
    it.press(ENTER, CLEAR_LINE)
    it.ask("/branch")
    it.ask("<<second>> go", b=2)
    it.exit()


def resume(it):
    it.start()
    it.ask("<<first>> go", a=3)
    it.exit()
    it.start("--continue")
    it.ask("<<second>> go", b=2)
    it.exit()


def escape(it):
    it.start()
    it.type("<<wait>> go")
    it.until_billed("stuck", 2)
    it.wait(1)
    it.press(ESC)
    it.ask("<<chat>> go", chat=2)
    it.exit()


def teammate(mode):
    def play(it):
        need("tmux")
        it.start("--teammate-mode", mode)
        it.ask("<<hire>> go", mate=3)
        it.ask("<<nudge>> go", again=2)
        it.exit()

    return play


PLAYS = {
    "branch": (between_two_prompts("/branch"), {}),
    "clear": (between_two_prompts("/clear"), {}),
    "branch while one runs": (while_one_runs("/branch"), {}),
    "clear while one runs": (while_one_runs("/clear"), {}),
    "to background": (to_background, {}),
    "compact and fork": (compact_and_fork, {}),
    "fork just after compacting": (fork_just_after_compacting, {}),
    "rewind and branch": (rewind_and_branch, {}),
    "resume": (resume, {}),
    "escape": (escape, {"CLAUDE_CODE_FORK_SUBAGENT": "0"}),
    "teammate": (teammate("in-process"), TEAMS),
    "teammate in a pane": (teammate("tmux"), TEAMS),
}


@pytest.mark.parametrize("has_daemon", [False, True], ids=["direct", "daemon"])
@pytest.mark.parametrize("name", PLAYS)
def test_each_request_counts_once(claude, rig, name, has_daemon):
    play, env = PLAYS[name]
    with terminal(claude, Scenario(SCRIPT, [], files=skill("deploy"), env=env)) as it:
        if has_daemon:
            it.start_daemon()
        play(it)
        assert not has_daemon or rig.ping()["written"]

    bills = [bill for bill in claude.bills if bill.actor in SUBAGENTS]
    lines = rig.lines()
    calls = {(line["session"], line["agent_id"], line["subagent_type"], line["attributed_skill"]) for line in lines}
    assert len(calls) == len({bill.actor for bill in bills} - {"again"})
    assert all(kind == "general-purpose" and skill for _, _, kind, skill in calls)
    assert summed(lines) == billed(bills)["total_tokens"]
    assert "<<" not in str(rig.main_lines())  # no prompt has become a title
    assert rig.run("backfill").stdout.splitlines() == [f"Logged 0 calls with 0 tokens in {rig.log}"]

    rig.run("backfill", "-f", "afresh.jsonl")
    by_hook, afresh = (
        rig.json("--by", "session", "--by", "kind", "--scope", "all", "-f", log) for log in (rig.log, "afresh.jsonl")
    )
    assert [picked(row, "keys", "total_tokens") for row in by_hook["rows"]] == [
        picked(row, "keys", "total_tokens") for row in afresh["rows"]
    ]
    # A session that goes on in the background has no total yet, and so no figure for its side requests.
    whole = [bill for bill in claude.bills if name != "to background" or bill.actor]
    assert billed(whole)["total_tokens"] <= by_hook["total"]["total_tokens"] <= billed(claude.bills)["total_tokens"]
