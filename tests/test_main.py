"""Logging the main conversation, and what is left of Claude Code's own total."""

import csv
import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from rig import NOON, REQUEST, SHELL_LOG, line, picked, summed
from submetrics_collector.log import logfile
from submetrics_made_up.session import append_rows, usage

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"
START = NOON
TITLE = usage(100, 10, 0, 0)


@pytest.fixture
def session(rig):
    return rig.session(now=START)


def turn(main, prompt, **fields):
    main.ask(prompt)
    main.finish(usage(), **fields)


def by_kind(rig, *arguments):
    rows = rig.json("--scope", "all", "--by", "kind", *arguments)["rows"]
    return {row["key"]: row["total_tokens"] for row in rows}


def by_session(rig, *arguments):
    rows = rig.json("--scope", "all", "--by", "session", "--by", "kind", *arguments)["rows"]
    return {" ".join(row["keys"]): row["total_tokens"] for row in rows}


@pytest.mark.parametrize("has_daemon", [False, True], ids=["direct", "daemon"])
def test_it_is_logged_by_prompt_and_skill_beside_the_log(rig, session, has_daemon):
    main = session.main(gitBranch="fix")
    main.ask("p1")
    main.work([usage()], tool={"name": "Skill"})
    agent = session.start("a", "look")
    main.launch(agent, usage(), attributionSkill="review")
    main.finish(usage(), attributionSkill="review")
    agent.finish(usage())
    main.hear_of(agent)
    main.finish(usage())
    turn(main, "p2")
    with rig.daemon() if has_daemon else nullcontext():
        rig.fire(session.event("Stop"))
        rig.fire(session.event("Stop"))
        assert rig.ping().get("written") == (5 if has_daemon else None)
    assert [
        picked(each, "kind", "prompt_id", "attributed_skill", "requests", "branch") for each in rig.main_lines()
    ] == [
        ("main", "p1", None, 1, "fix"),
        ("main", "p1", "review", 2, "fix"),
        ("main", "p1", "review", 1, "fix"),
        ("main", "p2", None, 1, "fix"),
    ]
    assert [picked(each, "kind", "agent_id") for each in rig.lines()] == [("subagent", "a")]
    assert Path(rig.places.main.log).name == "subagent-metrics.main.jsonl"
    rig.run("backfill", "-f", "new.jsonl")
    assert (rig.home / "new.main.jsonl").read_bytes() == Path(rig.places.main.log).read_bytes()


def test_a_response_that_is_flushed_after_stop_is_picked_up_later(rig, session):
    main = session.main()
    main.ask("p1")
    main.work([usage()], result="x" * 200_000)  # enough that the reading is cached
    rig.fire(session.event("Stop"))
    main.finish(usage())
    rig.fire(session.event("SessionEnd"))
    assert [picked(each, "part", "total_tokens", "accuracy") for each in rig.main_lines()] == [
        (1, REQUEST, "lower_bound"),
        (2, REQUEST, "exact"),
    ]


def test_only_what_is_new_is_read(rig, session):
    main = session.main()
    main.ask("p1")
    main.work([usage()], result="x" * 200_000)
    main.finish(usage())
    rig.fire(session.event("Stop"))
    session.path.write_bytes(session.path.read_bytes().replace(b'"output_tokens":200', b'"output_tokens":999'))
    Path(rig.places.main.log).unlink()
    turn(main, "p2")
    rig.fire(session.event("Stop"))
    assert summed(rig.main_lines()) == 3 * REQUEST


def test_a_turn_ended_with_escape_or_a_kill_is_interrupted(rig, session):
    main = session.main()
    rig.fire(session.event("SessionStart", source="startup"), env={"CLAUDE_PID": "999999999"})
    main.ask("p1")
    main.work([usage()])
    main.hear("[Request interrupted by user]")
    main.ask("p2")
    main.work([usage()])
    rig.opened("next")
    assert [picked(each, "prompt_id", "status", "accuracy") for each in rig.main_lines()] == [
        ("p1", "interrupted", "exact"),
        ("p2", "interrupted", "exact"),
    ]


def test_main_records_wait_in_a_spool_of_their_own(rig, session):
    turn(session.main(), "p1")
    with logfile.lock(rig.places.lock, 0):
        rig.fire(session.event("SessionEnd"))
    assert not list(Path(rig.places.spool).glob("*"))
    session.path.unlink()
    rig.fire(rig.session("another").event("Stop"))
    assert (rig.lines(), summed(rig.main_lines())) == ([], REQUEST)


def copy_of(rig, main, how, name="a-copy"):
    """The session that `/branch` or `--fork-session` makes. Its name sorts first, so that only its rows can tell."""
    session = rig.session(name, now=main.now + 60)
    for row in map(json.loads, main.session.path.read_text().splitlines()):
        if "message" in row:
            marks = {"forkedFrom": {"sessionId": row["sessionId"]}} if how == "branch" else {"promptId": "own"}
            row.pop("turnPromptId", None) if how == "old fork" else None
            append_rows(
                session.path,
                row | {"sessionId": name} | {key: marks[key] for key in marks if key in row or how == "branch"},
            )
    copy = session.main()
    copy.ask("own")
    copy.finish(usage())
    return session


@pytest.mark.parametrize("how", ["branch", "fork", "old fork"])
@pytest.mark.parametrize("way", ["hook", "backfill"])
@pytest.mark.parametrize("original", ["on disk", "logged and expired", "expired"])
def test_copied_requests_count_once(rig, session, how, way, original):
    main = session.main()
    turn(main, "p1")
    turn(main, "p2")
    copy = copy_of(rig, main, how)
    if original == "logged and expired":
        rig.fire(session.event("SessionEnd"))
    if original != "on disk":
        session.path.unlink()
    for each in (copy, session):
        rig.fire(each.event("Stop")) if way == "hook" else rig.run("backfill")
    expected = (
        {"a-copy main": 3 * REQUEST} if original == "expired" else {"s main": 2 * REQUEST, "a-copy main": REQUEST}
    )
    assert by_session(rig) == expected
    assert summed(rig.main_lines()) == 3 * REQUEST


@pytest.mark.parametrize("how", ["branch", "fork"])
def test_of_two_copies_of_an_expired_session_one_counts_it(rig, session, how):
    turn(main := session.main(), "p1")
    copies = [copy_of(rig, main, how, name) for name in ("one", "other")]
    session.path.unlink()
    for copy in copies:
        rig.fire(copy.event("Stop"))
    assert summed(rig.main_lines()) == 3 * REQUEST


def test_a_fork_inherits_no_total_that_its_parent_wrote_later(rig, session):
    turn(main := session.main(), "p1")
    session.write_total(START, {OPUS: [usage()]})
    turn(main, "p2")
    copy_of(rig, main, "fork").write_total(START, {OPUS: [usage(), usage(), TITLE]})
    session.write_total(START, {OPUS: [usage(), usage()]})
    rig.run("backfill")
    assert by_session(rig) == {"s main": 2 * REQUEST, "a-copy main": REQUEST, "a-copy side": 110}


@pytest.mark.parametrize("kept", [[], [0, 1], [2], [0, 2], [1, 2]])
def test_subagent_lines_that_are_missing_never_turn_into_side(rig, session, kept):
    turn(session.main(), "p1")
    resumed = session.start("a", "x")
    rig.fire(resumed.finish(usage()))
    resumed.hear("More.")
    rig.fire(resumed.finish(usage(11)))
    session.start("b", "x").finish(usage())
    session.write_total(START, {OPUS: [usage(), TITLE], SONNET: [usage(), usage(11), usage()]})
    rig.run("backfill")
    assert (by_kind(rig)["side"], "are missing" in rig.run().stdout) == (110, False)
    rig.write(*(rig.lines()[index] for index in kept))
    assert ("side" in by_kind(rig), "Some lines of 1 session are missing" in rig.run().stdout) == (False, True)
    assert '"side"' not in rig.run("export").stdout


@pytest.mark.parametrize("lost", ["the subagents' folder", "a main line"])
def test_other_work_that_is_lost_does_not_either_and_its_run_is_never_cheaper(rig, lost):
    for number in range(5):
        session = rig.session(f"s{number}", now=START)
        (main := session.main()).ask("p")
        main.launch(agent := session.start("a", "x"), usage(), attributionSkill="review")
        main.finish(usage(), attributionSkill="review")
        agent.finish(usage())
        main.hear_of(agent)
        main.finish(usage())
        session.write_total(START, {OPUS: [usage()] * 3, SONNET: [usage()]})
    rig.run("backfill", "-f", "before.jsonl")
    for folder in list(rig.claude_folder.rglob("subagents")) if "folder" in lost else ():
        shutil.rmtree(folder)
    rig.run("backfill")
    if "main" in lost:
        rig.write(*(each for each in rig.main_lines() if each["requests"] != 2), log=Path(rig.places.main.log))
    assert "side" not in by_kind(rig)
    (rig.home / "export.jsonl").write_text(rig.run("export").stdout)
    for after in (rig.write(*rig.lines()), "export.jsonl"):
        assert "incomplete" in rig.run("compare", "before.jsonl", after, "--fail-over", "20%", code=3).stdout


def test_side_is_what_is_left_of_the_total_and_a_late_line_lowers_it(rig, session):
    turn(session.main(), "p1")
    session.write_total(START, {f"{OPUS}[1m]": [usage(), TITLE], SONNET: [usage()]})
    rig.fire(session.event("SessionEnd"))
    assert (by_kind(rig), summed(rig.main_lines())) == ({"main": REQUEST, "side": REQUEST + 110}, REQUEST)
    rig.fire(session.start("late", "x").finish(usage()))
    assert by_kind(rig) == {"main": REQUEST, "subagent": REQUEST, "side": 110}
    assert by_kind(rig, "--model", "opus") == {"main": REQUEST, "side": 110}
    [bill] = [each for each in rig.json("doctor", code=1)["findings"] if each["check"] == "bill"]
    assert "110 (0.5%) are side requests" in bill["message"]


def test_an_export_has_an_ordinary_side_line_and_the_latest_counts(rig, session):
    turn(session.main(gitBranch="secret"), "p1")
    session.write_total(START, {OPUS: [usage(), TITLE], SONNET: [usage()]})
    rig.fire(session.event("SessionEnd"))
    for name in ("1", "2"):
        (rig.home / "team").mkdir(exist_ok=True)
        (rig.home / f"team/{name}.jsonl").write_text(rig.run("export", "--scope", "all", "--redact").stdout)
        rig.fire(session.start("late", "x").finish(usage())) if name == "1" else None
    assert rig.jq("map(.total_tokens) | add", rig.home / "team/2.jsonl") == 2 * REQUEST + 110
    assert by_kind(rig, "-f", "team") == by_kind(rig, "-f", "team", "-f", rig.log) == by_kind(rig)
    assert "secret" not in (rig.home / "team/2.jsonl").read_text()
    assert [json.loads(each)["kind"] for each in rig.run("export").stdout.splitlines()] == ["subagent", "main", "side"]


def test_the_total_of_a_cleared_session_is_collected_by_a_later_hook(rig, session):
    turn(session.main(), "p1")
    rig.fire(session.event("SessionEnd", reason="clear"))
    following = rig.opened("cleared")
    session.write_total(START, {OPUS: [usage(), TITLE]})
    rig.fire(following.event("Stop"))
    assert by_kind(rig) == {"main": REQUEST, "side": 110}


def test_a_subagent_that_runs_through_clear_is_taken_off_both_totals(rig, session):
    turn(session.main(), "p1")
    agent = session.start("a0123456789abcdef", "long")
    agent.work([usage()])
    session.write_total(START, {OPUS: [usage(), TITLE], SONNET: [usage()]})
    agent.session, agent.now = rig.session("t", now=START + 60), START + 60
    agent.note()
    agent.finish(usage())
    turn(agent.session.main(), "p2")
    agent.session.write_total(START + 50, {OPUS: [usage(), TITLE, TITLE], SONNET: [usage()]})
    rig.run("backfill")
    assert by_session(rig) == {
        "s main": REQUEST,
        "s subagent": 2 * REQUEST,
        "s side": 110,
        "t main": REQUEST,
        "t side": 220,
    }


def test_work_that_goes_on_in_the_background_is_not_taken_off_the_total(rig, session):
    turn(session.main(), "p1")
    agent = session.start("a", "long")
    agent.work([usage()])
    agent.hear("[Request interrupted by user]")
    session.write_total(START, {OPUS: [usage()], SONNET: [usage(), TITLE]})
    rig.fire(session.event("SessionEnd"))
    rig.fire(agent.finish(usage(), seconds=10, sessionId="background"))
    assert by_kind(rig) == {"main": REQUEST, "subagent": 2 * REQUEST, "side": 110}


@pytest.mark.parametrize("has_parent", [True, False])
def test_a_fork_does_not_count_the_total_that_it_inherited(rig, session, has_parent):
    main = session.main()
    turn(main, "p1")
    session.write_total(START, {OPUS: [usage(), TITLE]})
    copy_of(rig, main, "fork", "sibling").write_total(START, {OPUS: [usage(), TITLE, usage(), TITLE, TITLE, TITLE]})
    copy_of(rig, main, "fork").write_total(START, {OPUS: [usage(), TITLE, usage(), TITLE, TITLE]})
    if not has_parent:
        session.path.unlink()
    rig.run("backfill")
    sides = {key: tokens for key, tokens in by_session(rig).items() if key.endswith("side")}
    assert sides == ({"s side": 110, "a-copy side": 220, "sibling side": 330} if has_parent else {})
    assert ("Side requests are not known for 2 sessions" in rig.run().stdout) != has_parent


def test_a_total_covers_only_its_own_time(rig, session):
    main = session.main()
    turn(main, "killed")
    main.now += 100
    turn(main, "counted")
    session.write_total(START + 50, {OPUS: [usage(), TITLE]})
    main.now += 100
    turn(main, "resumed")
    rig.fire(session.event("Stop"))
    assert by_kind(rig) == {"main": 3 * REQUEST, "side": 110}
    session.write_total(START + 50, {OPUS: [usage(), usage(), TITLE, TITLE]})
    rig.fire(session.event("SessionEnd"))
    assert by_kind(rig) == {"main": 3 * REQUEST, "side": 220}


def test_a_gateways_name_for_a_model_is_matched(rig, session):
    turn(session.main(), "p1", requestedModel="smart")
    session.start("a", "x").finish(usage(), requestedModel="quick")
    session.write_total(START, {"smart": [usage(), TITLE], "quick": [usage()]})
    rig.run("backfill")
    assert by_kind(rig)["side"] == 110


def test_doctor_warns_when_we_counted_more_than_was_billed(rig, session):
    turn(session.main(), "p1")
    session.write_total(START, {OPUS: [TITLE]})
    rig.run("backfill")
    assert by_kind(rig) == {"main": REQUEST, "side": 90}
    [warning] = [
        each
        for each in rig.json("doctor", code=1)["findings"]
        if picked(each, "check", "status") == ("bill", "warning")
    ]
    assert "11,190 tokens in s" in warning["message"]


def test_a_session_with_lines_of_the_shell_plugin_has_no_side_figure(rig, session):
    turn(session.main(), "p1")
    session.write_total(START, {OPUS: [usage(), TITLE]})
    rig.write(json.loads(SHELL_LOG.read_text().splitlines()[0]) | {"session": "s"})
    rig.run("backfill")
    assert by_kind(rig) == {"main": REQUEST, "subagent": 1523}


def test_warm_ups_and_helpers_are_side_requests(rig, session):
    for name, task in {"warm": "Warmup", "aside_question-1": "Earlier."}.items():
        agent = session.start(name, None, task=task)
        agent.path.with_suffix(".meta.json").unlink()
        if name != "warm":
            agent.finish(usage())  # a copy of the conversation's
            agent.hear("By the way?")
        agent.finish(usage())
    rig.fire(session.event("SessionEnd"))
    assert (rig.lines(), by_kind(rig)) == ([], {"side": 2 * REQUEST})


def test_a_pull_request_holds_until_the_branch_changes(rig, session):
    main = session.main(gitBranch="main")
    turn(main, "before")
    main.ask("opens it")
    main.work([usage()])
    append_rows(session.path, {"type": "pr-link", "prNumber": 7, "prRepository": "acme/shop"})
    main.finish(usage())
    for prompt, branch in (("fixes it", "fix"), ("leaves it", "main")):
        main.on_every_row["gitBranch"] = branch
        turn(main, prompt)
        session.start(prompt, "x").finish(usage(), gitBranch=branch)
        append_rows(session.path, {"type": "pr-link", "prNumber": 7, "prRepository": "acme/shop"})
    rig.run("backfill")
    assert [each["pr"] for each in (*rig.main_lines(), *rig.lines())] == [
        None,
        *["acme/shop#7"] * 2,
        None,
        "acme/shop#7",
        None,
    ]
    assert "acme/shop" not in rig.run("export", "--scope", "all", "--redact").stdout


@pytest.fixture
def kinds(rig):
    rig.write(line("a", prompt_id="p1"), line("b", prompt_id="p2", ts="2026-02-14T12:00:00Z", skill="ship"))
    main = [
        line("m1", 100_000, kind="main", prompt_id="p1", duration_ms=90_000),
        line("w", 25_000, kind="side", skill=None),
    ]
    rig.write(*main, log=Path(rig.places.main.log))


def test_every_format_has_all_kinds_unless_asked(rig, kinds):
    assert "Total 2 $2.00 $2.00 $0.50 $4.50" in " ".join(rig.run().stdout.split())
    reports = [rig.json(*arguments) for arguments in (("--scope", "subagents"), ("--scope", "main"), ())]
    assert sum(float(row["cost_usd"]) for row in csv.DictReader(rig.run("--format", "csv").stdout.splitlines())) == 4.5
    assert [(each["scope"], *picked(each["total"], "calls", "cost_usd")) for each in reports] == [
        ("subagents", 2, 2),
        ("main", 0, 2),
        ("all", 2, 4.5),
    ]
    assert "backfill" not in rig.run().stdout
    Path(rig.places.main.log).unlink()
    assert "`submetrics backfill`" in " ".join(rig.run().stdout.split())


def test_a_summary_by_two_keys(rig, kinds):
    rows = rig.json("--by", "week", "--by", "skill", "--scope", "all")["rows"]
    assert [picked(row, "key", "keys", "cost_usd") for row in rows] == [
        ("review", ["2026-W06", "review"], 3),
        (None, ["2026-W06", None], 0.5),
        ("ship", ["2026-W07", "ship"], 1),
    ]
    header, row, *_ = rig.run("--by", "month", "--by", "skill", "--format", "csv").stdout.splitlines()
    assert (header.split(",")[-1], row.split(",")[-1]) == ("month", "2026-02")
    assert max(map(len, rig.run("--by", "week", "--by", "skill").stdout.splitlines())) <= 80


def test_a_session_shows_each_turn_with_its_subagents_beneath(rig, kinds):
    rows = rig.json("session", "s", "--scope", "all")["rows"]
    assert [picked(row, "agent_id", "depth", "rolled_up_cost_usd") for row in rows] == [
        ("m1", 0, 3),
        ("a", 1, 1),
        ("b", 0, 1),
        ("w", 0, 0.5),
    ]
    assert "(main $2.00, subagents $2.00, side $0.50)" in rig.run("session", "s").stdout


def test_top_shows_the_main_conversation_to_people(rig):
    session = rig.opened()
    main = session.main()
    main.ask("p1")
    rig.spend(main, 2)
    rig.spend(session.start("a", "x", OPUS), 1)
    with rig.daemon():
        costs = [
            rig.json("top", *scope)["sessions"][0]["cost_usd"]
            for scope in (("--scope", "subagents"), ("--scope", "main"), ())
        ]
        assert (costs, "shop: $3.00," in rig.run("top").stdout) == ([1, 2, 3], True)
