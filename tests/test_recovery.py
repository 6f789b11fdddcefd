"""Subagents whose Claude Code went away without a word."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from rig import REQUEST, picked, wait_until
from submetrics_collector import files
from submetrics_made_up.session import usage


@pytest.fixture
def open_session(rig):
    """Open a session, with one running subagent, in a process that stands for Claude Code."""
    processes = []

    def start(name, agent="a", source="startup"):
        processes.append(process := subprocess.Popen(["sleep", "300"]))
        rig.fire(rig.session(name).event("SessionStart", source=source), env={"CLAUDE_PID": str(process.pid)})
        rig.session(name).start(agent, "[x] long").work([usage()])
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


def kill(process):
    process.kill()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # left a zombie, as a slow parent leaves it


def logged(rig):
    return [picked(line, "session", "agent_id", "status", "total_tokens") for line in rig.lines()]


def test_the_next_session_logs_what_a_killed_one_ran_and_spares_a_live_one(rig, open_session):
    killed = open_session("killed")
    open_session("live")
    kill(killed)
    open_session("next")
    assert logged(rig) == [("killed", "a", "interrupted", REQUEST)]
    assert sorted(files.names(rig.places.sessions)) == ["live", "next"]


def test_the_daemon_does_so_at_once_even_after_a_restart(rig, open_session):
    earlier = open_session("earlier")
    open_session("live")
    with rig.daemon():
        kill(earlier)
        wait_until(rig.lines)
        kill(open_session("later"))
        wait_until(lambda: files.names(rig.places.sessions) == ["live"])
        assert rig.ping()["written"] == 2
    assert logged(rig) == [(name, "a", "interrupted", REQUEST) for name in ("earlier", "later")]


def test_a_sleeping_daemon_is_woken_by_a_new_session(rig, open_session):
    with rig.daemon():
        kill(open_session("s"))
        assert wait_until(rig.lines)[0]["status"] == "interrupted"


def test_resuming_a_killed_session_logs_what_it_ran(rig, open_session):
    kill(open_session("s"))
    open_session("s", "b", source="resume")
    open_session("next")
    assert logged(rig) == [("s", "a", "interrupted", REQUEST)]


def test_a_session_open_twice_is_over_only_when_both_have_gone(rig, open_session):
    open_session("s")
    second = open_session("s", "b", source="resume")
    rig.fire(rig.session().event("SessionEnd"), env={"CLAUDE_PID": str(second.pid)})
    assert logged(rig) == []


@pytest.mark.parametrize(
    ("name", "fields"),
    [("SessionStart", {"source": "compact"}), ("Stop", {"background_tasks": []}), ("SessionEnd", {"reason": "clear"})],
)
def test_events_in_mid_session_interrupt_nobody(rig, open_session, name, fields):
    process = open_session("s")
    rig.fire(rig.session().event(name, **fields), env={"CLAUDE_PID": str(process.pid)})
    open_session("next")
    assert logged(rig) == []


def test_a_subagent_that_is_listed_as_running_is_left_until_it_ends(rig):
    rig.finished("a")  # a hook of the user's may yet send it back to work
    rig.fire(rig.session().event("Stop", background_tasks=[{"id": "a", "type": "subagent"}]))
    assert logged(rig) == []
    rig.fire(rig.session().event("Stop", background_tasks=[]))
    assert logged(rig) == [("s", "a", "completed", REQUEST)]


def test_a_reused_process_id_is_not_taken_for_its_owner(rig, open_session):
    open_session("s")
    [owner] = Path(rig.places.session("s")).glob("*.owner")
    owner.write_text(owner.read_text().replace('"start":"', '"start":"9'))
    open_session("next")
    assert logged(rig) == [("s", "a", "interrupted", REQUEST)]


def test_a_session_with_no_known_process_is_given_a_day(rig, open_session):
    rig.fire(rig.session().event("SessionStart", source="startup"), env={"CLAUDE_PID": ""})
    rig.session().start("a", "old").work([usage()])
    open_session("next")
    assert logged(rig) == []
    for path in rig.claude_folder.rglob("*"):
        os.utime(path, (0, time.time() - 25 * 3600))
    open_session("last")
    assert logged(rig) == [("s", "a", "interrupted", REQUEST)]


def test_an_ended_session_leaves_no_state(rig):
    rig.fire(rig.session().event("SessionStart", source="startup"))
    rig.fire(rig.finished())
    rig.fire(rig.session().event("SessionEnd"))
    assert (len(rig.lines()), files.names(rig.places.sessions)) == (1, [])
