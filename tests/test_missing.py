"""What a transcript lacks is never logged as zero, or as exact."""

import json
import shutil

import pytest

from rig import NOON, REQUEST, picked, rows_in, summed
from submetrics_made_up.session import append_rows, usage

AGENT = "a1b2c3d4e5f607182"


@pytest.fixture
def session(rig):
    return rig.session(now=NOON)


def lost_response(agent):
    row = agent.row("assistant", {"id": "msg_lost", "model": agent.model, "content": [], "usage": usage()})
    return json.dumps(row, separators=(",", ":"))


def append_text(agent, text):
    with agent.path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("end", ["", "\n"], ids=["glued", "alone"])
@pytest.mark.parametrize("kept", [slice(5), slice(30), slice(260), slice(-60, None), None], ids=str)
@pytest.mark.parametrize("is_main", [False, True])
def test_a_torn_row_makes_a_lower_bound(rig, session, is_main, kept, end):
    agent = session.main() if is_main else session.start("a", "x", task=None)
    agent.hear("Go.")
    agent.work([usage()])
    append_text(agent, (lost_response(agent)[kept] if kept else "\0" * 300) + end)
    agent.get_result()
    agent.finish(usage())
    rig.run("backfill")
    [line] = rig.lines() + rig.main_lines()
    assert picked(line, "total_tokens", "accuracy") == (2 * REQUEST, "lower_bound")


def test_a_turn_whose_only_response_is_the_torn_end_of_the_file_is_unknown(rig, session):
    (main := session.main()).ask("p1")
    main.finish(usage())
    main.ask("p2")
    append_text(main, lost_response(main)[:200])
    rig.fire(session.event("SessionEnd"))
    rig.run("backfill")
    assert [picked(line, "prompt_id", "accuracy") for line in rig.main_lines()] == [("p1", "exact"), ("p2", "unknown")]


def test_a_call_that_was_exact_is_no_longer_once_a_later_response_is_torn(rig, session):
    rig.fire((agent := session.start("a", "x")).finish(usage()))
    agent.hear("More.")
    append_text(agent, lost_response(agent)[:200] + "\n")
    rig.fire(session.event("SessionEnd"))
    rig.run("backfill")
    assert [picked(line, "requests", "accuracy") for line in rig.lines()] == [(1, "exact"), (0, "lower_bound")]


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


def dispatch(session, *results):
    """A turn that uses the tool once for each result, which is text for an error."""
    (main := session.main()).ask("p1")
    for number, result in enumerate(results):
        use = f"toolu_{AGENT}{number or ''}"
        main.respond(usage(), "tool_use", tool={"id": use, "name": "Task", "input": {"description": "look"}})
        block = {"tool_use_id": use, "type": "tool_result", "content": "done"}
        error = {"content": result, "is_error": True} if isinstance(result, str) else {}
        main.hear([block | error], toolUseResult=result)
    main.finish(usage())


@pytest.mark.parametrize(
    ("results", "wanted"),
    [
        ([{"totalTokens": 77}], [(77, "completed")]),
        ([{"agentId": AGENT, "totalTokens": 77}], [(77, "completed")]),
        ([{"agentId": AGENT, "content": "ok\n(total_tokens: 77, tool_uses: 1, duration_ms: 9)"}], [(77, "completed")]),
        ([{"agentId": AGENT, "totalTokens": count} for count in (70, 7)], [(77, "completed")]),
        (["API Error: 529"], [(None, "failed")]),
        (["[Request interrupted by user for tool use]"], [(None, "interrupted")]),
        (["Agent type 'x' not found", "Permission to use Task has been denied."], []),
        ([{"status": "teammate_spawned"}], []),
    ],
)
def test_any_result_of_a_call_that_ran_stands_in_for_its_transcript(rig, session, results, wanted):
    dispatch(session, *results)
    rig.fire(session.event("SessionEnd"))
    rig.run("backfill")
    assert [picked(line, "total_tokens", "status") for line in rig.lines()] == wanted


@pytest.mark.parametrize("transcript", ["stays", "turns up", "expires"])
def test_a_call_whose_result_has_no_id_counts_once(rig, session, transcript):
    dispatch(session, {"totalTokens": 77})
    if transcript == "turns up":
        rig.run("backfill")
    session.start(AGENT, "look").finish(usage())
    rig.run("backfill")
    if transcript == "expires":
        shutil.rmtree(session.folder)
    rig.run("backfill")
    assert picked(rig.json("--scope", "subagents")["total"], "calls", "total_tokens") == (1, REQUEST)
