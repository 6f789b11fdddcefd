"""What we charge to a part of the opening is what Claude Code saves without it, on an API that bills by size."""

import json
import sys

import pytest

from rig import picked

from .fake_api import Step
from .metered import MeteredApi
from .scenarios import waited, work

WORDS = "Keep each function short, and name it well. " * 300
SERVER = """import json, sys
for request in map(json.loads, sys.stdin):
    tools = [{"name": f"q{n}", "description": "Query it. " * 150, "inputSchema": {"type": "object"}} for n in range(9)]
    greeting = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
    greeting["serverInfo"] = {"name": "db", "version": "1"}
    if "id" in request:
        result = greeting if request["method"] == "initialize" else {"tools": tools}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "seq 1500"}]}]}}
PARTS = {
    "instructions": {"CLAUDE.md": WORDS, ".claude/rules/style.md": WORDS[:2000]},
    "skills": {f".claude/skills/s{n}/SKILL.md": f"---\ndescription: {WORDS[:900]}\n---\nGo." for n in range(5)},
    "agents": {f".claude/agents/a{n}.md": f"---\nname: a{n}\ndescription: {WORDS[:2000]}\n---\nGo." for n in range(4)},
    "hooks": {".claude/settings.json": json.dumps(HOOK)},
    "memory": {},
    "mcp:db": {".mcp.json": json.dumps({"mcpServers": {"db": {"command": sys.executable, "args": ["-c", SERVER]}}})},
}
SCRIPT = {"main": [*work(2), Step([waited("look", "a")])], "a": work(2)}


def two_prompts(claude):
    """Return the session and Claude Code's own total."""
    flags = (
        "--input-format",
        "stream-json",
        "--output-format",
        "stream-json",
        "--verbose",
        "--allowedTools",
        "Bash,Agent",
    )
    with claude.running(["-p", *flags, *claude.plugin], SCRIPT, {"ENABLE_TOOL_SEARCH": "false"}) as process:
        for _ in range(2):
            print(
                json.dumps({"type": "user", "message": {"role": "user", "content": "<<main>> go"}}),
                file=process.stdin,
                flush=True,
            )
            result = next(row for row in map(json.loads, process.stdout) if row["type"] == "result")
        process.communicate(timeout=60)
    return picked(result, "session_id", "total_cost_usd")


def charged(rig, session, part):
    rows = rig.json("why", "--session", session)["rows"]
    return sum(row["cost_usd"] for row in rows if picked(row, "cause", "name") == ("opening", part))


@pytest.mark.parametrize("part", PARTS)
def test_a_part_is_charged_what_leaving_it_out_saves(claude, rig, part):
    claude.api = MeteredApi
    claude.make_project({})
    without, least = two_prompts(claude)
    [project] = (rig.claude_folder / "projects").iterdir()
    for name, text in (PARTS[part] or {project / "memory/MEMORY.md": WORDS}).items():
        (claude.project / name).parent.mkdir(parents=True, exist_ok=True)
        (claude.project / name).write_text(text)
    session, most = two_prompts(claude)

    assert charged(rig, session, part) - charged(rig, without, part) == pytest.approx(most - least, rel=0.15)
    assert max(len(json.dumps(line, separators=(",", ":"))) for line in rig.main_lines() + rig.lines()) < 2000
    listed = [
        row
        for row in rig.json("why", "--opening", "--session", session)["rows"]
        if row["part"] == part.partition(":")[0]
    ]
    assert sum(row["cost_usd"] for row in listed) == pytest.approx(charged(rig, session, part), rel=0.01)
    named = {
        "instructions": (str(claude.project / "CLAUDE.md"), None),
        "skills": ("s0", False),
        "hooks": ("seq 1500", None),
    }
    named |= {
        "agents": ("general-purpose", True),
        "mcp:db": ("db", False),
        "memory": (str(project / "memory/MEMORY.md"), None),
    }
    assert named[part] in [picked(row, "name", "used") for row in listed]
    if part in ("skills", "mcp:db"):
        [finding] = (
            each for each in rig.json("why", "--session", session)["advice"] if each["finding"] == "large opening"
        )
        assert ('"s0": "off"' if part == "skills" else "mcp remove db") in finding["edit"]
        assert finding["saving_usd"] > 0.85 * (most - least)


def test_the_fork_of_a_compacted_session_has_the_parts_of_its_opening(claude, rig):
    claude.api = MeteredApi
    claude.make_project({"CLAUDE.md": WORDS})
    for flags in (["<<main>>"], ["/compact", "-c"], ["Go on.", "-c"], ["Go on.", "-c", "--fork-session"]):
        with claude.running(["-p", *flags, *claude.plugin, "--allowedTools", "Bash"], {"main": work(1)}) as process:
            process.communicate(timeout=60)
    rows = {row["name"]: row["tokens"] for row in rig.json("why", "--session", "last")["rows"]}
    assert (rows["instructions"], rows["task"] < 500) == (pytest.approx(len(WORDS) / 4, rel=0.15), True)
    listed = {row["part"]: row["tokens"] for row in rig.json("why", "--opening", "--session", "last")["rows"]}
    assert listed["instructions"] == pytest.approx(rows["instructions"], rel=0.01)


def test_a_limit_on_bash_saves_nearly_all_that_the_advice_allows(claude, rig):
    claude.api = MeteredApi
    claude.make_project({})
    script, sizes = {"main": [Step([("Bash", {"command": "seq 4000"})], {"output_tokens": 20})]}, []
    for settings in ({"bashOutputMaxChars": 10_000}, {}):
        flags = ["-p", "<<main>>", *claude.plugin, "--allowedTools", "Bash", "--settings", json.dumps(settings)]
        with claude.running(flags, script) as process:
            process.communicate(timeout=60)
        sizes.append(claude.bills[-1].usage["cache_creation_input_tokens"])
    [rows] = [line for line in rig.main_lines() if line["kind"] == "main"][-1]["what_if"].values()
    assert 0.9 < (sizes[1] - sizes[0]) / sum(rows["beyond:Bash"]) <= 1
