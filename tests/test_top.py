"""`submetrics top`, and the daemon's watch behind it."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from rig import PROGRAM, REQUEST, picked, wait_until
from submetrics_daemon.pace import Pace
from submetrics_made_up.session import usage

FIGURES = ("status", "requests", "total_tokens")


@pytest.fixture
def session(rig):
    return rig.opened()


def now(rig):
    [session] = rig.json("top", "--once")["sessions"]
    return session


def test_it_shows_a_tree_with_what_each_has_spent_so_far(rig, session):
    with rig.daemon():
        assert picked(now(rig), "calls", "cost_usd", "usd_per_minute") == (0, 0, 0)
        rig.spend(session.start("a", "[ship] lead", "claude-opus-5-6"), 2)
        rig.spend(session.start("b", "help", "claude-opus-5-6", parentAgentId="a"), 1)
        shown = now(rig)
        table = rig.run("top", "--once").stdout
    assert picked(shown, "project", "running", "cost_usd", "usd_per_minute") == ("/home/demo/shop", 2, 3, 3)
    assert [picked(each, "depth", "skill", "model", "status", "cost_usd") for each in shown["subagents"]] == [
        (0, "ship", "opus", "running", 2),
        (1, "ship", "opus", "running", 1),
    ]
    assert re.search(r"└ help +ship +opus +\d+s +1 +50k +\$1\.00", table)
    assert max(map(len, table.splitlines())) <= 80
    assert rig.lines() == []


def test_a_call_counts_once_as_it_runs_ends_resumes_and_outlives_the_daemon(rig, session):
    agent = session.start("a", "[x] work")
    agent.work([usage()])
    with rig.daemon():
        assert picked(now(rig)["subagents"][0], *FIGURES) == ("running", 1, REQUEST)
        rig.fire(agent.finish(usage()))
        assert picked(now(rig)["subagents"][0], *FIGURES) == ("completed", 2, 2 * REQUEST)
    with rig.daemon():
        assert picked(now(rig)["subagents"][0], *FIGURES) == ("completed", 2, 2 * REQUEST)
        agent.now += 5
        agent.hear("More.")
        agent.work([usage()])
        assert picked(now(rig)["subagents"][0], *FIGURES) == ("running", 3, 3 * REQUEST)
        rig.fire(agent.finish(usage()))
        assert now(rig)["cost_usd"] == pytest.approx(rig.json("summary")["total"]["cost_usd"])
        rig.log.unlink()
        assert now(rig)["total_tokens"] == 4 * REQUEST


def test_each_byte_is_read_once(rig, session):
    def bytes_read():
        return int(Path(f"/proc/{daemon.pid}/io").read_text().split()[1])

    agent = session.start("a", "large")
    agent.work([usage()] * 10, result="x" * 1_000_000)
    with rig.daemon() as daemon:
        now(rig)
        before = bytes_read()
        session.start("b", "child", parentAgentId="a").work([usage()])
        for step in range(3):
            agent.work([usage()])
            assert now(rig)["requests"] == 12 + step
        assert bytes_read() - before < 200_000


def test_what_has_no_price_or_no_transcript_is_not_shown_as_zero(rig, session):
    session.start("a", "foreign", "glm-5").work([usage()])
    session.start("b", "unrecorded").path.unlink()
    with rig.daemon():
        shown, table = now(rig), rig.run("top").stdout
    assert picked(shown, "cost_usd", "usd_per_minute", "unpriced_tokens", "inexact_calls") == (None, None, REQUEST, 1)
    assert "$0" not in table
    assert "unpriced tokens" in table


def test_a_session_goes_when_it_ends_or_is_left_with_nothing_running(rig, session):
    with rig.daemon():
        agent = session.start("a", "long")
        rig.fire(session.event("SessionEnd", reason="clear"))
        assert now(rig)["running"] == 1
        rig.fire(agent.finish(usage()))
        assert rig.json("top")["sessions"] == []
        rig.fire(session.event("SessionStart", source="resume"))
        assert now(rig)["calls"] == 1
        rig.fire(session.event("SessionEnd"))
        assert "No session is open" in rig.run("top").stdout


def test_a_forked_skill_shows_before_its_first_row_is_written(rig, session):
    session.main().ask("p", "/audit")
    session.start("a", None, task=None, toolUseId=None)
    with rig.daemon():
        assert now(rig)["running"] == 1


def test_a_description_stays_text(rig, session):
    session.start("a", "\x1b[2J[bold]x")
    with rig.daemon():
        assert " [2J[bold]x" in rig.run("top").stdout


def test_with_no_daemon_it_says_how_to_start_one(rig):
    assert "submetrics setup" in rig.run("top", "--once", code=1).stderr


@pytest.mark.parametrize(
    ("totals", "pace"),
    [
        ({0: 0, 5: 2}, 2),
        ({0: 0, 5: 2, 50: 3, 70: 3}, 1),
        ({0: 0, 5: 2, 70: 2}, 0),
        ({0: 100, 5: 101}, None),
        ({0: 100, 30: 101}, 2),
    ],
)
def test_the_pace_is_the_last_minute_and_never_the_backlog(totals, pace):
    noted = Pace()
    assert [noted.note(when, dollars, "prices") for when, dollars in totals.items()][-1] == pace


def test_the_screen_follows_a_resize_and_a_restart_and_quits(rig, session):
    def resize(rows):
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", rows, 80, 0, 0))

    def shows(words):
        seen = bytearray()

        def has_shown():
            seen.extend(os.read(ours, 1 << 16) if select.select([ours], [], [], 0)[0] else b"")
            return words.encode() in seen

        return wait_until(has_shown)

    for number in range(20):
        session.start(f"a{number}", f"job {number}").work([usage(output=number)])
    ours, theirs = pty.openpty()
    resize(24)
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([PROGRAM, "top"], env=rig.environment | {"TERM": "xterm"}, **ends) as top:
        try:
            assert shows("No daemon answers")
            with rig.daemon():
                assert shows("job 0 ")
                resize(10)
                assert shows("and 14 more, 14 of them running")
            assert shows("No daemon answers")
            with rig.daemon():
                assert shows("20 running")
            os.write(ours, b"q")
            assert shows("\x1b[?1049l")
            assert top.wait(30) == 0
        finally:
            top.send_signal(signal.SIGKILL)
    assert termios.tcgetattr(theirs)[3] & termios.ECHO
