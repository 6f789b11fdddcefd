"""`submetrics backfill`."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import REQUEST, SHELL_LOG, picked
from submetrics_made_up.session import append_rows, usage


def unfinished(rig, session, hours):
    agent = rig.session(session).start("a", "[x] y")
    agent.work([usage()])
    for path in agent.path.parent.iterdir():
        os.utime(path, (0, time.time() - hours * 3600))


def test_it_writes_the_line_that_the_hook_would_and_only_once(rig):
    event = rig.finished()
    assert f"Logged 1 call with {REQUEST:,} tokens" in rig.run("backfill").stdout
    assert "Logged 0 calls" in rig.run("backfill").stdout
    filled = rig.lines()
    rig.log.unlink()
    rig.fire(event)
    assert rig.lines() == filled


def test_a_dry_run_writes_nothing(rig):
    rig.finished()
    before = set(rig.home.rglob("*"))
    assert "Would log 1 call" in rig.run("backfill", "--dry-run").stdout
    assert set(rig.home.rglob("*")) == before


def test_an_unfinished_subagent_must_be_old_and_its_session_closed(rig):
    rig.fire(rig.session("open").event("SessionStart", source="startup"))
    (rig.claude_folder / "sessions").mkdir()
    (rig.claude_folder / "sessions/1.json").write_text(f'{{"pid": {os.getpid()}, "sessionId": "before-us"}}')
    for session, hours in {"old": 2, "young": 0.5, "open": 2, "before-us": 2}.items():
        unfinished(rig, session, hours)
    rig.log = rig.home / "new"
    assert "Left 3 subagents" in rig.run("-f", rig.log, "backfill").stdout
    assert [picked(line, "session", "status") for line in rig.lines()] == [("old", "interrupted")]


def test_an_unreadable_file_is_named_and_the_rest_go_on(rig):
    rig.finished()
    (rig.session().folder / "agent-folder.jsonl").mkdir()
    (rig.session().folder / "agent-noise.jsonl").write_bytes(b"\0\xff\n")
    errors = rig.run("backfill").stderr
    assert "agent-folder.jsonl: Is a directory" in errors
    assert "agent-noise.jsonl" in errors
    assert [line["agent_id"] for line in rig.lines()] == ["a"]


def test_sessions_of_the_shell_plugin_go_only_into_a_new_log(rig):
    rig.finished(session="abc123")
    shutil.copy(SHELL_LOG, rig.log)
    said = rig.run("backfill").stdout
    assert "Skipped 1 session " in said
    assert "backfill -f NEW" in said
    assert rig.log.read_bytes() == SHELL_LOG.read_bytes()
    assert "Logged 1 call" in rig.run("backfill", "-f", "new").stdout


@pytest.mark.parametrize("settings", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize("log", ["metrics.jsonl", "~/elsewhere/oss.jsonl"])
def test_a_log_that_a_project_names_gets_that_projects_sessions_only(rig, settings, log):
    project = rig.home / "oss"
    (project / ".claude").mkdir(parents=True)
    (project / ".claude" / settings).write_text(json.dumps({"env": {"SUBMETRICS_LOG": log}}))
    for name, folder in {"own": "oss", "below": "oss/src", "other": "oss-secret", "inner": "oss/client"}.items():
        rig.session(name, cwd=str(rig.home / folder)).start("a", "x").finish(usage())
    (project / "client/.git").mkdir(parents=True)
    path = project / os.path.expanduser(log)
    assert "Left out 2 sessions of other projects" in rig.run("backfill", "-f", path).stdout
    assert sorted(rig.jq("map(.session)", path)) == ["below", "own"]
    findings = rig.json("doctor", "-f", path, code=1)["findings"]
    assert [each["status"] for each in findings if each["check"] == "transcripts"] == ["ok"]
    assert "Logged 4 calls" in rig.run("backfill").stdout


def test_a_log_that_the_users_own_settings_name_gets_every_project(rig):
    rig.finished()
    (rig.claude_folder / "settings.json").write_text(json.dumps({"env": {"SUBMETRICS_LOG": "~/all.jsonl"}}))
    assert f"Logged 1 call with {REQUEST:,} tokens in {rig.home}/all.jsonl" in rig.run("backfill").stdout


def test_it_can_run_beside_hooks_and_itself(rig):
    events = [rig.finished(f"a{number}", f"s{number % 3}") for number in range(20)]
    with ThreadPoolExecutor(6) as pool:
        fills = [pool.submit(rig.run_process, "backfill") for _ in range(2)]
        list(pool.map(rig.fire, events))
        [each.result() for each in fills]
    assert [line["total_tokens"] for line in rig.lines()] == [REQUEST] * 20


def test_an_old_release_has_its_descriptions_in_the_main_transcript(rig):
    agent = rig.session().start("a", "lost")
    agent.path.with_suffix(".meta.json").unlink()
    agent.respond(usage(), None)
    use = {
        "type": "tool_use",
        "id": "t",
        "name": "Task",
        "input": {"description": "[x] found", "subagent_type": "Plan"},
    }
    result = {"content": [{"type": "tool_result", "tool_use_id": "t"}]}
    answered = {"type": "user", "message": result, "toolUseResult": {"status": "completed", "agentId": "a"}}
    append_rows(agent.session.path, agent.session.main().row("assistant", {"content": [use]}), answered)
    rig.run("backfill")
    assert picked(rig.lines()[0], "skill", "subagent_type", "status", "accuracy") == (
        "x",
        "Plan",
        "completed",
        "lower_bound",
    )


def test_a_notification_tells_that_an_answer_with_no_stop_reason_was_final(rig):
    agent = rig.session().start("a", "x")
    agent.respond(usage(), None)
    words = "<task-notification><task-id>a</task-id><status>completed</status>"
    append_rows(agent.session.path, {"type": "queue-operation", "content": words})
    rig.run("backfill")
    assert rig.lines()[0]["status"] == "completed"


def test_responses_in_a_new_format_are_unknown_until_they_can_be_read(rig):
    agent = rig.session().start("a", "x")
    agent.finish(usage())
    readable = agent.path.read_text()
    agent.path.write_text(readable.replace('"assistant"', '"responder"'))
    os.utime(agent.path, (0, time.time() - 7200))
    assert "Found no usage" in rig.run("backfill").stderr
    agent.path.write_text(readable)
    rig.run("backfill")
    assert [picked(line, "total_tokens", "accuracy") for line in rig.lines()] == [(None, "unknown"), (REQUEST, "exact")]


def test_the_log_is_the_same_with_one_process_or_many(rig):
    for number in range(30):
        agent = rig.session(f"s{number % 7}").start(f"a{number}", "[x] y")
        agent.work([usage(output=number)], result="\ud800 only the hook's parser takes this")
        agent.finish(usage(), note=float("nan"))
    for jobs in (1, 3):
        rig.run("backfill", "--jobs", jobs, "-f", f"{jobs}.jsonl")
    assert (rig.home / "1.jsonl").read_bytes() == (rig.home / "3.jsonl").read_bytes()
    assert rig.jq('map(select(.accuracy == "exact").requests) | add', rig.home / "3.jsonl") == 60


def test_a_call_that_was_resumed_on_a_later_day_gets_a_part_for_each(rig):
    agent = rig.session(now=1_770_465_600).start("a", "[x] y")
    for _ in range(2):
        agent.hear("Go on.")
        agent.finish(usage())
        agent.now += 2 * 86_400
    rig.run("backfill")
    assert [(line["ts"][:10], line["total_tokens"]) for line in rig.lines()] == [
        ("2026-02-07", REQUEST),
        ("2026-02-09", REQUEST),
    ]
