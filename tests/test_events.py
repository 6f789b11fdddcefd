"""What the hook makes of an event, sound or not."""

import os
import shutil
import stat
import subprocess
import sys
import threading

import pytest

from rig import ORIGINAL_FIELDS, REQUEST, SHELL_LOG, picked
from submetrics_collector.log import troubles
from submetrics_made_up.session import usage

TRAILER = "<usage>total_tokens: 1523\nduration_ms: 3200</usage>"
QUOTED = "It said\nagentId: other\n<usage>total_tokens: 9\nduration_ms: 9</usage>\nand no more.\n"


def returned(response=f"Done.\n{TRAILER}", description="[commit] execute git add and commit", **fields):
    asked = {"model": "haiku", "subagent_type": "general-purpose", "description": description}
    event = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Task",
        "session_id": "abc123",
        "cwd": "/home/user/my-project",
    }
    return event | {"tool_input": asked, "tool_response": response} | fields


@pytest.mark.parametrize(
    "response",
    [
        f"Done.\n{TRAILER}",
        QUOTED + TRAILER,
        "total_tokens: 1523, duration_ms: 3200",
        "Done.\n(total_tokens: 1523, tool_uses: 1, duration_ms: 3200)",
        "It read total_tokens: 9 somewhere.\ntotal_tokens: 1523 duration_ms: 3200\n",
        [{"type": "text", "text": QUOTED}, {"type": "text", "text": TRAILER}],
        {"content": [{"type": "text", "text": QUOTED + TRAILER}]},
        {"totalTokens": 1523, "totalDurationMs": 3200, "content": [{"type": "text", "text": QUOTED}]},
    ],
)
def test_without_a_transcript_the_response_is_the_source(rig, response):
    rig.fire(returned(response, tool_use_id="toolu_1"))
    [line] = rig.lines()
    assert list(line)[:9] == ORIGINAL_FIELDS
    assert picked(line, "skill", "description", "model") == ("commit", "execute git add and commit", "haiku")
    assert picked(line, "total_tokens", "duration_ms", "accuracy", "agent_id") == (1523, 3200, "reported", "toolu_1")


def test_the_log_and_its_folders_are_made_private(rig):
    rig.fire(rig.session().event("SessionStart", source="startup"))
    rig.fire(returned())
    modes = [stat.S_IMODE(os.stat(path).st_mode) for path in (rig.log, rig.places.state)]
    assert modes == [0o600, 0o700]


@pytest.mark.parametrize(
    ("name", "value", "log"),
    [("CLAUDE_CONFIG_DIR", "c", "c/subagent-metrics.jsonl"), ("SUBMETRICS_LOG", "a b/x", "a b/x")],
)
def test_the_environment_moves_the_log(rig, name, value, log):
    rig.fire(returned(), env={name: str(rig.home / value)})
    assert (rig.home / log).read_text().count("\n") == 1
    assert not rig.claude_folder.exists()


@pytest.mark.parametrize(
    ("given", "skill", "description"),
    [
        ("  [ a b ]  c ", "a b", "c"),
        ("find the [/tmp] users", None, "find the [/tmp] users"),
        ("[] empty", None, "[] empty"),
        ("[open", None, "[open"),
        ('[x] "q"\n\t\x00\x1b\u2028 \ud83d', "x", '"q"\n\t\x00\x1b\u2028 ?'),
        ("y" * 3000, None, "y" * 2000),
    ],
)
def test_any_description_gives_a_valid_line(rig, given, skill, description):
    rig.fire(returned(description=given))
    assert rig.jq("map([.skill, .description])") == [[skill, description]]


@pytest.mark.parametrize(
    "data",
    [b"", b"{", b"[]", b"\xff\xfe", b"[" * 5000, b"{}", b'{"hook_event_name": "New"}', b'{"hook_event_name": 1}'],
)
def test_an_unusable_event_is_noted_and_nothing_else(rig, data):
    rig.fire(data)
    assert rig.troubles()
    assert rig.lines() == []


@pytest.mark.parametrize("field", ["session_id", "cwd", "tool_input", "transcript_path", "tool_use_id"])
def test_a_field_of_the_wrong_type_costs_only_itself(rig, field):
    rig.fire(returned() | {field: [1]})
    assert rig.lines()[0]["total_tokens"] == 1523
    assert field in rig.troubles()


def test_events_without_any_id_are_separate_calls(rig):
    rig.fire(returned())
    rig.fire(returned())
    assert len({line["agent_id"] for line in rig.lines()}) == 2


def test_a_launch_and_a_helper_are_not_calls(rig):
    session = rig.session()
    rig.fire(returned({"status": "async_launched", "agentId": "a"}, transcript_path=str(session.path)))
    rig.fire(returned("Async agent launched successfully.\nagentId: a"))
    rig.fire(session.event("SubagentStop", agent_id="h", agent_type=""))
    assert rig.lines() == []


def test_a_remote_call_has_unknown_tokens(rig):
    rig.fire(returned({"status": "remote_launched"}))
    assert picked(rig.lines()[0], "total_tokens", "accuracy") == (None, "unknown")


def test_a_stop_without_a_meta_file_leaves_the_call_to_the_response(rig):
    agent = rig.session("abc123").start("a", "lost")
    agent.path.with_suffix(".meta.json").unlink()
    rig.fire(agent.finish(usage()))
    assert rig.lines() == []
    rig.fire(returned({"agentId": "a", "totalTokens": 5}, transcript_path=str(agent.session.path)))
    assert picked(rig.lines()[0], "skill", "total_tokens", "accuracy") == ("commit", REQUEST, "exact")


def test_a_transcript_that_comes_late_adds_what_the_response_lacked(rig):
    session = rig.session("abc123")
    rig.fire(returned({"agentId": "a", "totalTokens": REQUEST, "usage": usage(), "resolvedModel": "claude-sonnet-5-6"}))
    agent = session.start("a", "[commit] late")
    agent.work([usage()])
    agent.finish(usage())
    rig.fire(session.event("Stop"))
    assert [picked(line, "total_tokens", "output_tokens", "accuracy") for line in rig.lines()] == [
        (REQUEST, 200, "reported"),
        (REQUEST, 200, "exact"),
    ]


def test_a_call_that_ran_out_of_turns_waits_for_its_last_request(rig):
    agent = rig.session("abc123").start("a", "[x] capped")
    agent.work([usage()])
    late = threading.Timer(0.25, agent.work, [[usage(output=300)]])
    late.start()
    rig.fire(
        returned(
            {"agentId": "a", "totalTokens": REQUEST + 100, "turnLimit": 2}, transcript_path=str(agent.session.path)
        )
    )
    late.join()
    assert [picked(line, "requests", "status") for line in rig.lines()] == [(2, "interrupted")]


def test_a_crash_is_noted_and_fails_the_test(rig):
    crash = "from submetrics_client import hook; hook.record_of = None; hook.main()"
    rig.hook_command = [sys.executable, "-c", crash]
    with pytest.raises(AssertionError, match="stopped early: TypeError"):
        rig.fire(rig.finished())
    rig.may_crash = True


def test_the_troubles_file_is_bounded(rig):
    for number in range(500):
        troubles.note(rig.places, f"{number} {'x' * 400}")
    assert len(rig.troubles()) < 66_000
    assert troubles.read(rig.places)[-1][1].startswith("499 ")


def test_the_readme_queries_read_both_kinds_of_line(rig):
    rig.claude_folder.mkdir()
    shutil.copy(SHELL_LOG, rig.log)
    rig.fire(returned(session_id="new"))
    rig.fire(rig.finished())
    by_skill = rig.jq("group_by(.skill) | map({skill: .[0].skill, total: map(.total_tokens // 0) | add})")
    assert {row["skill"]: row["total"] for row in by_skill} == {
        None: 40211,
        "commit": 3046,
        "review": 18000,
        "x": REQUEST,
    }
    by_model = rig.jq("group_by(.model) | map({model: .[0].model, avg: (map(.total_tokens // 0) | add / length)})")
    assert {row["model"]: row["avg"] for row in by_model} == {"haiku": 1523, "not-specified": 20105.5, "sonnet": 14605}


def test_the_hook_runs_under_python_3_9(rig):
    python = os.environ.get("PYTHON39") or shutil.which("python3.9")
    where = python and subprocess.run(
        [python, "-c", "import sys; print(sys.executable)"], capture_output=True, text=True, check=False
    )
    if not where or where.returncode:
        pytest.skip("no Python 3.9: put python3.9 on PATH, or name it in PYTHON39")
    rig.hook_command[0] = where.stdout.strip()
    session = rig.session()
    rig.fire(session.event("SessionStart", source="startup"))
    rig.fire(returned())
    with rig.daemon():
        rig.fire(rig.finished())
        assert rig.ping()["written"] == 1
    session.start("cut", "off").work([usage()])
    rig.fire(session.event("SessionEnd"))
    assert [line["status"] for line in rig.lines()] == ["completed", "completed", "interrupted"]
    assert rig.troubles() == ""


def test_totals_may_stand_on_one_line(rig):
    rig.fire(returned("Done. <usage>total_tokens: 5, duration_ms: 7</usage>"))
    assert picked(rig.lines()[0], "total_tokens", "duration_ms") == (5, 7)


@pytest.mark.parametrize("meta", [{"description": None, "requestShape": "foreground"}, {"toolUseId": None}])
def test_a_sparse_meta_file_still_gives_one_whole_line(rig, meta):
    agent = rig.session("abc123").start("a", "[commit] execute git add and commit")
    agent.note(**meta)
    rig.fire(agent.finish(usage()))
    rig.fire(returned(tool_use_id="toolu_a", transcript_path=str(agent.session.path)))
    assert [picked(line, "skill", "total_tokens") for line in rig.lines()] == [("commit", REQUEST)]
