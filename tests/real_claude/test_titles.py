"""The titles that Claude Code gives a session, and the command that resumes it."""

import json
from pathlib import Path

from .claude import PROGRAM
from .fake_api import FakeApi, Step
from .scenarios import Scenario, work
from .terminal import terminal

SCRIPT = {"chat": work(1)}


class TitlingApi(FakeApi):
    def next_step(self, request):
        is_side = not request.get("tools")
        return (None, 0, Step(text=json.dumps({"title": "Made by a model"}))) if is_side else super().next_step(request)


def titles(rig):
    return [row["title"] for row in rig.json("sessions")["rows"]]


def test_a_rename_after_the_last_turn_beats_the_generated_title_and_a_branch_logs_no_prompt(claude, rig):
    claude.api = TitlingApi
    env = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": ""}  # else no title is generated
    with terminal(claude, Scenario(SCRIPT, [], env=env)) as it:
        it.start()
        it.ask("<<chat>> fix the secret rounding of taxes in the checkout", chat=2)
        it.ask("<<chat>> go on", chat=4)
        assert titles(rig) == ["Made by a model"]
        it.ask("/rename My own")
        it.exit()
        it.start()
        it.ask("<<chat>> secret", chat=6)
        it.ask("/branch")
        it.ask("<<chat>> go on", chat=8)
        it.ask("/branch other way")
        it.ask("<<chat>> go on", chat=10)
        it.exit()
    other_way, branch, _, renamed = titles(rig)
    assert (other_way, branch, renamed) == ("other way", None, "My own")
    assert any("secret (Branch)" in path.read_text() for path in rig.claude_folder.glob("projects/*/*.jsonl"))
    assert "secret" not in Path(rig.places.main.log).read_text()


def test_the_printed_command_resumes_the_session(claude, rig):
    claude.play(Scenario(SCRIPT, [], "<<chat>> go", flags=("-n", "It's $(mine)")))
    first = rig.json("session", "last")
    command = f"cd / && {first['resume']} -p '<<chat>> again' --allowedTools Bash {' '.join(claude.plugin)}"
    claude.program = "/bin/sh"
    with claude.running(["-c", command], SCRIPT, {"PATH": f"{PROGRAM.parent}:/usr/bin:/bin"}) as process:
        process.communicate(timeout=120)
    second = rig.json("session", "last")
    assert (second["session"], second["title"], len(second["rows"])) == (first["session"], "It's $(mine)", 2)
