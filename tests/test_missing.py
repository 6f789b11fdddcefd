"""What a transcript lacks is never logged as zero, or as exact."""

import json

import pytest

from rig import NOON, REQUEST, picked, rows_in, summed
from submetrics_made_up.session import append_rows, usage

AGENT = "a1b2c3d4e5f607182"


@pytest.fixture
def session(rig):
    return rig.session(now=NOON)


@pytest.mark.parametrize("kept", [30, 120, 260])
@pytest.mark.parametrize("is_main", [False, True])
def test_a_torn_row_makes_a_lower_bound(rig, session, is_main, kept):
    agent = session.main() if is_main else session.start("a", "x", task=None)
    agent.hear("Go.")
    agent.work([usage()])
    lost = agent.row("assistant", {"id": "msg_lost", "model": agent.model, "content": [], "usage": usage()})
    with agent.path.open("a") as file:
        print(json.dumps(lost, separators=(",", ":"))[:kept], file=file)
    agent.finish(usage())
    rig.run("backfill")
    [line] = rig.lines() + rig.main_lines()
    assert picked(line, "total_tokens", "accuracy") == (2 * REQUEST, "lower_bound")


@pytest.mark.parametrize(("real", "wanted"), [([], (None, "unknown")), ([usage()], (REQUEST, "lower_bound"))])
def test_a_gateways_zeros_are_no_count(rig, session, real, wanted):
    agent = session.start("a", "x")
    agent.work(real)
    rig.fire(agent.finish(usage(0, 0, 0, 0)))
    assert [picked(line, "total_tokens", "accuracy") for line in rig.lines()] == [wanted]


def absent_subagent(session, *, has_progress, reported):
    """Return its transcript's path and bytes, which are no longer on disk."""
    main = session.main()
    main.ask("p1")
    asked = {"description": "[x] look", "subagent_type": "Explore"}
    main.respond(usage(), "tool_use", tool={"id": f"toolu_{AGENT}", "name": "Task", "input": asked})
    agent = session.start(AGENT, "[x] look")
    agent.work([usage()] * 2)
    for row in rows_in(agent.path) * has_progress:
        message = {name: row[name] for name in ("type", "timestamp", "message", "uuid")}
        data = {"type": "agent_progress", "agentId": AGENT, "message": message}
        append_rows(main.path, {"type": "progress", "data": data, "parentToolUseID": f"toolu_{AGENT}"})
    agent.finish(usage())
    main.get_result(toolUseResult={"status": "completed", "agentId": AGENT, **reported})
    main.finish(usage())
    transcript = agent.path.read_bytes()
    for path in session.folder.iterdir():
        path.unlink()
    return agent.path, transcript


@pytest.mark.parametrize(
    ("has_progress", "reported", "wanted"),
    [
        (True, {"totalTokens": 77}, (2 * REQUEST, "lower_bound")),
        (False, {"totalTokens": 77}, (77, "reported")),
        (False, {}, (None, "unknown")),
    ],
)
def test_an_absent_subagent_is_logged_from_what_is_left_and_completed_later(
    rig, session, has_progress, reported, wanted
):
    path, transcript = absent_subagent(session, has_progress=has_progress, reported=reported)
    for _ in range(2):
        rig.run("backfill")
    [line] = rig.lines()
    assert picked(line, "total_tokens", "accuracy", "skill", "subagent_type") == (*wanted, "x", "Explore")
    assert summed(rig.main_lines()) == 2 * REQUEST

    path.write_bytes(transcript)
    rig.run("backfill")
    assert picked(rig.json()["total"], "calls", "total_tokens", "inexact_calls") == (1, 5 * REQUEST, 0)
