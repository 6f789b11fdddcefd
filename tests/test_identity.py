"""A request counts once, whatever happens to its rows."""

import pytest

from rig import NOON, REQUEST, picked, rewrite, rows_in, summed
from submetrics_cli.installation import own_context
from submetrics_collector.claude.layout import SessionFiles
from submetrics_collector.claude.session import Session
from submetrics_collector.sessions.forks import copied_stretches
from submetrics_made_up.session import append_rows, usage


@pytest.fixture
def session(rig):
    return rig.session(now=NOON)


def turn(main, prompt, requests=1, result="done"):
    main.ask(prompt)
    main.work([usage()] * (requests - 1), result=result)
    main.finish(usage())


def compact(main):
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": f"after-{main.last_row}", "parentUuid": None}
    append_rows(main.path, boundary)
    main.hear("A summary.", isCompactSummary=True)


@pytest.mark.parametrize("vanishing", [slice(4, 16), slice(0, 16), slice(0, 33)], ids=["middle", "start", "turn"])
@pytest.mark.parametrize("later", [2, 20], ids=["shorter", "longer"])
def test_rows_vanish_from_an_open_conversation(rig, session, vanishing, later):
    turn(main := session.main(), "p1", 11, "x" * 20_000)
    rig.fire(session.event("Stop"))
    rows = rows_in(main.path)
    del rows[vanishing]
    rewrite(main.path, rows)
    turn(main, "p2", later, "y" * 20_000)
    rig.fire(session.event("Stop"))
    assert summed(rig.main_lines()) == (11 + later) * REQUEST
    rig.run("backfill")
    assert summed(rig.main_lines()) == (11 + later) * REQUEST


def log_by(rig, session, way):
    rig.fire(session.event("Stop")) if way == "hook" else rig.run("backfill")


@pytest.mark.parametrize("way", ["hook", "backfill"])
@pytest.mark.parametrize("then", ["the clock goes back", "they return", "it is forked"])
def test_the_start_of_a_logged_turn_vanishes(rig, session, way, then):
    turn(main := session.main(), "p1", 4)
    turn(main, "p2")
    log_by(rig, session, way)
    rows = rows_in(main.path)
    rewrite(main.path, rows[4:])
    if then == "the clock goes back":
        main.now = session.now = NOON
    turn(main, "p3", 3)
    log_by(rig, session, way)
    if then == "they return":
        append_rows(main.path, *rows[:4])
    elif then == "it is forked":
        copies = (row | {"sessionId": "fork", "forkedFrom": {"sessionId": "s"}} for row in rows_in(main.path))
        append_rows(rig.session("fork").path, *copies)
    log_by(rig, session, way)
    rig.run("backfill")
    assert summed(rig.main_lines()) == 8 * REQUEST


def test_rows_vanish_before_a_logged_turn_gets_its_last_response(rig, session):
    (main := session.main()).ask("p1")
    main.work([usage()] * 4)
    rig.fire(session.event("Stop"))
    rows = rows_in(main.path)
    rewrite(main.path, rows[:4] + rows[10:])
    main.finish(usage())
    rig.fire(session.event("Stop"))
    rig.run("backfill")
    assert summed(rig.main_lines()) == 5 * REQUEST


@pytest.mark.parametrize("vanishing", [slice(4, 13), slice(-6, None)], ids=["middle", "end"])
def test_rows_vanish_from_a_subagent_that_is_then_resumed(rig, session, vanishing):
    agent = session.start("a", "x")
    agent.work([usage()] * 5)
    rig.fire(agent.finish(usage()))
    rows = rows_in(agent.path)
    del rows[vanishing]
    rewrite(agent.path, rows)
    agent.now += 60
    agent.hear("More.")
    rig.fire(agent.finish(usage()))
    rig.run("backfill")
    assert [each["requests"] for each in rig.lines()] == [6, 1]


def test_early_rows_that_are_appended_again_count_once(rig, session):
    turn(main := session.main(), "p1", 2)
    turn(main, "p2")
    early = rows_in(main.path)
    compact(main)
    turn(main, "p3")
    append_rows(main.path, *early)
    compact(main)
    turn(main, "p4")
    session.write_total(NOON, {main.model: [usage()] * 5 + [usage(600, 0, 0, 0)]})
    rig.run("backfill")
    assert rig.tokens_by("kind") == {"main": 5 * REQUEST, "side": 600}


def test_the_clock_goes_back_after_a_compaction(rig, session):
    turn(main := session.main(), "p1")
    compact(main)
    main.now = session.now = NOON - 300
    turn(main, "p2", 2)
    rig.run("backfill")
    assert summed(rig.main_lines()) == 3 * REQUEST


@pytest.mark.parametrize("is_main", [False, True])
def test_a_gateways_estimate_gives_way_to_the_real_counts(rig, session, is_main):
    agent = session.main() if is_main else session.start("a", "x", task=None)
    agent.hear("Go.")
    message = {"id": "msg_1", "model": agent.model, "content": [{"type": "text", "text": "ok"}]}
    for used, stop_reason in ((usage(155_000, 0, 0, 0), None), (usage(800, 300, 160_000, 0), "end_turn")):
        append_rows(agent.path, agent.row("assistant", {**message, "usage": used, "stop_reason": stop_reason}))
    rig.run("backfill")
    [line] = rig.lines() + rig.main_lines()
    assert picked(line, "total_tokens", "requests", "accuracy") == (161_100, 1, "exact")


def respond(agent, used, stop_reason, **fields):
    """One row, from a gateway that gives all responses one id."""
    message = {"id": "chatcmpl", "model": agent.model, "content": [], "usage": used, "stop_reason": stop_reason}
    append_rows(agent.path, agent.row("assistant", message, **fields))


@pytest.mark.parametrize(
    ("follows", "wanted"), [([usage(800, 300, 160_000, 0)], (800, "exact")), ([], (155_000, "lower_bound"))]
)
def test_an_estimate_is_logged_only_once_nothing_can_replace_it(rig, session, follows, wanted):
    (main := session.main()).ask("p1")
    respond(main, usage(155_000, 0, 0, 0), None)
    rig.fire(session.event("Stop"))
    for used in follows:
        respond(main, used, "end_turn")
    rig.fire(session.event("SessionEnd"))
    assert [picked(line, "input_tokens", "accuracy") for line in rig.main_lines()] == [wanted]


@pytest.mark.parametrize(("output", "stop_reason"), [(1, None), (0, "tool_use")])
def test_a_tools_result_may_lie_between_an_estimate_and_the_real_counts(rig, session, output, stop_reason):
    (main := session.main()).ask("p1")
    respond(main, usage(155_000, output, 0, 0), stop_reason, requestId="r1")
    main.get_result()
    respond(main, usage(), "end_turn", requestId="r1")
    rig.run("backfill")
    assert summed(rig.main_lines()) == REQUEST


def test_the_request_id_tells_apart_responses_with_one_id_and_the_same_counts(rig, session):
    main = session.main()
    for number in range(3):
        main.ask(f"p{number}")
        respond(main, usage(), "end_turn", requestId=f"r{number}")
    rig.run("backfill")
    assert summed(rig.main_lines()) == 3 * REQUEST


def test_a_row_that_is_repeated_with_zeros_changes_nothing(rig, session):
    main = session.main()
    for number, used in ((1, usage()), (2, usage()), (1, usage(0, 0, 0, 0))):
        main.ask(f"p{number}")
        respond(main, used, "end_turn", requestId=f"r{number}")
    rig.run("backfill")
    assert [picked(line, "requests", "accuracy") for line in rig.main_lines()] == [(1, "exact")] * 2


def test_a_subagent_that_ran_through_clear_is_resumed_after_its_first_file_is_gone(rig, session):
    agent = session.start("a1b2c3d4e5f607182", "x")
    agent.work([usage()] * 2)
    first_file, agent.session = agent.path, rig.session("cleared", now=NOON)
    agent.note()
    agent.work([usage()])
    rig.fire(agent.finish(usage()))
    first_file.unlink()
    agent.now += 60
    agent.hear("More.")
    rig.fire(agent.finish(usage()))
    rig.run("backfill")
    assert [picked(each, "session", "requests") for each in rig.lines()] == [("s", 4), ("s", 1)]


def test_what_another_hook_has_just_logged_for_the_session_is_no_copy(rig, session):
    turn(main := session.main(), "p1")
    turn(main, "p2")
    rig.fire(session.event("Stop"))
    read = Session(SessionFiles(session.id, str(session.path)), own_context())
    assert rig.main_lines()
    assert copied_stretches(rig.places.main.log, read, known=()) == set()
