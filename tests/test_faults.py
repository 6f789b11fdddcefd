"""Nothing lost and nothing doubled, whatever breaks. `rig.fire` also checks that the hook is silent and ends."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest

from rig import REQUEST, ROOT, SHELL_LOG, need, wait_until
from submetrics_collector.log import logfile, spool

# Runs a real entry point, and signals itself just before or after one step of the commit.
SABOTAGE = """
import os, signal, sys
from submetrics_collector.log import logfile
step, when, name = sys.argv[1:]
real = getattr(logfile, step)
def sabotaged(*arguments):
    setattr(logfile, step, real)
    if when == "midway":
        real(arguments[0], arguments[1][:100])
    result = real(*arguments) if when == "after" else None
    os.kill(os.getpid(), getattr(signal, name))
    return result if when == "after" else real(*arguments)
setattr(logfile, step, sabotaged)
"""
DAEMON = "from submetrics_cli.main import main; main(['daemon'])"
HOOK = "from submetrics_client.hook import main; main()"


def assert_logged_once(rig, *agents):
    ours = rig.jq("map(select(.agent_id) | [.agent_id, .total_tokens]) | sort")
    assert ours == [[agent, REQUEST] for agent in sorted(agents)]
    assert spool.waiting(rig.places) == []


def end_turn(rig, session="s"):
    rig.fire(rig.session(session).event("Stop"))


def sabotaged_daemon(rig, *sabotage):
    daemon = subprocess.Popen([sys.executable, "-c", SABOTAGE + DAEMON, *sabotage], env=rig.environment)
    wait_until(rig.ping)
    return daemon


@pytest.mark.parametrize(
    ("step", "when"), [("lock", "before"), ("lock", "after"), ("append", "midway"), ("append", "after")]
)
def test_a_daemon_killed_at_any_step_logs_the_call_once(rig, step, when):
    event = rig.finished()
    with sabotaged_daemon(rig, step, when, "SIGKILL") as daemon:
        rig.fire(event)
        assert daemon.wait(30) == -signal.SIGKILL
    assert_logged_once(rig, "a")
    with rig.daemon():
        rig.fire(event)
        rig.fire(rig.finished("b"))
        assert rig.ping()["written"] == 1
    assert_logged_once(rig, "a", "b")


@pytest.mark.parametrize(("step", "when"), [("lock", "before"), ("lock", "after"), ("append", "after")])
def test_a_daemon_frozen_at_any_step_logs_the_call_once(rig, step, when):
    with sabotaged_daemon(rig, step, when, "SIGSTOP") as daemon:
        try:
            rig.fire(rig.finished())
        finally:
            daemon.send_signal(signal.SIGCONT)
            wait_until(lambda: not spool.waiting(rig.places))
            daemon.terminate()
    assert_logged_once(rig, "a")


def test_a_hook_killed_in_mid_append_leaves_nothing_torn_behind(rig):
    rig.fire(rig.finished("a"))
    command = [sys.executable, "-c", SABOTAGE + HOOK, "append", "midway", "SIGKILL"]
    subprocess.run(command, input=json.dumps(rig.finished("b")).encode(), env=rig.environment, check=False)
    assert not rig.log.read_bytes().endswith(b"\n")
    end_turn(rig)
    assert_logged_once(rig, "a", "b")
    assert len(Path(rig.places.torn).read_bytes()) == 101


def test_a_whole_last_line_only_gets_its_newline(rig):
    event = rig.finished("a")
    rig.fire(event)
    rig.log.write_bytes(rig.log.read_bytes().rstrip())
    rig.fire(event)
    rig.fire(rig.finished("b"))
    assert_logged_once(rig, "a", "b")


@pytest.mark.parametrize("has_daemon", [False, True], ids=["direct", "daemon"])
def test_while_the_lock_is_held_calls_wait_in_the_spool(rig, has_daemon):
    event = rig.finished()
    with logfile.lock(rig.places.lock, 0), rig.daemon() if has_daemon else nullcontext():
        rig.fire(event)
        assert len(spool.waiting(rig.places)) == 1
        rig.fire(rig.session().event("SessionEnd"))
        assert (rig.lines(), len(spool.waiting(rig.places))) == ([], 1)
    shutil.rmtree(rig.claude_folder / "projects")
    Path(rig.places.spool, "damaged.json").write_text("{")
    end_turn(rig, "another")
    assert_logged_once(rig, "a")


def test_the_shell_plugin_can_append_at_the_same_time(rig):
    need("flock")
    rig.claude_folder.mkdir()
    events = [rig.finished(f"a{number}") for number in range(20)]
    script = 'for _ in $(seq 100); do flock "$1.lock" head -1 "$2" >> "$1"; done'
    with subprocess.Popen(["sh", "-c", script, "sh", rig.log, SHELL_LOG]), ThreadPoolExecutor(8) as pool:
        list(pool.map(rig.fire, events * 2))
    end_turn(rig)
    assert_logged_once(rig, *(event["agent_id"] for event in events))
    assert len(rig.lines()) == 120


def test_a_sweep_skips_a_session_with_lines_of_the_shell_plugin(rig):
    rig.finished(session="abc123")
    shutil.copy(SHELL_LOG, rig.log)
    end_turn(rig, "abc123")
    assert_logged_once(rig)


@pytest.mark.parametrize("room", [0, 1500], ids=["from its transcript", "from the spool"])
def test_a_call_that_finds_the_disk_full_is_logged_later(rig, room):
    rig.fire(rig.finished("a" * 200))
    before = rig.log.read_bytes()
    rig.fire(rig.finished("b"), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert rig.log.read_bytes() == before
    assert len(spool.waiting(rig.places)) == bool(room)
    end_turn(rig)
    assert_logged_once(rig, "a" * 200, "b")


def test_a_call_that_finds_the_log_read_only_is_logged_later(rig):
    rig.fire(rig.finished("a"))
    rig.log.chmod(0o400)
    if os.geteuid() == 0:  # root writes anything, until it drops that right
        need("setpriv")
        rig.prefix = ["setpriv", "--bounding-set=-dac_override"]
    rig.fire(rig.finished("b"))
    assert "Permission denied" in rig.troubles()
    rig.log.chmod(0o600)
    end_turn(rig, "another")
    assert_logged_once(rig, "a", "b")


def overwrite_checkpoint(rig, change):
    path = Path(rig.places.session("s"), "checkpoint")
    path.write_bytes(change(path.read_bytes()))


UPHEAVALS = {
    "moved": lambda rig: rig.log.rename(rig.home / "old"),
    "deleted": lambda rig: rig.log.unlink(),
    "emptied": lambda rig: rig.log.write_bytes(b""),
    "replaced by a longer one": lambda rig: rig.log.write_bytes(SHELL_LOG.read_bytes() * 200),
    "rewritten in reverse": lambda rig: rig.log.write_bytes(b"".join(rig.log.read_bytes().splitlines(True)[::-1])),
    "saved on Windows": lambda rig: rig.log.write_bytes(b"\xef\xbb\xbf" + rig.log.read_bytes().replace(b"\n", b"\r\n")),
    "state deleted": lambda rig: shutil.rmtree(rig.places.sessions),
    "checkpoint cut": lambda rig: overwrite_checkpoint(rig, lambda data: data[:40]),
    "checkpoint altered": lambda rig: overwrite_checkpoint(rig, lambda data: data.replace(b"a", b"z")),
}


@pytest.mark.parametrize("upheaval", UPHEAVALS)
@pytest.mark.parametrize("has_daemon", [False, True], ids=["direct", "daemon"])
def test_the_log_or_its_checkpoint_may_change_under_us(rig, upheaval, has_daemon):
    with rig.daemon() if has_daemon else nullcontext():
        rig.fire(first := rig.finished("a"))
        with rig.log.open("ab") as log:
            log.write(SHELL_LOG.read_bytes() * 50)  # enough that a checkpoint is worth saving
        end_turn(rig)
        assert Path(rig.places.session("s"), "checkpoint").exists()
        UPHEAVALS[upheaval](rig)
        rig.fire(rig.finished("b"))
        end_turn(rig)
        rig.fire(first)
    assert_logged_once(rig, "a", "b")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("__init__.py", '__version__ = "', '__version__ = "9'),
        ("connection.py", "PROTOCOL = 1", "PROTOCOL = 2"),
        ("environment.py", "nodename}", "nodename} in a container"),
    ],
    ids=["release", "protocol", "pid namespace"],
)
def test_a_daemon_that_is_unlike_the_hook_leaves_the_work_to_it(rig, file, old, new):
    for folder in ("hooks", "client", "collector"):
        shutil.copytree(ROOT / folder, rig.home / folder, ignore=shutil.ignore_patterns("__pycache__"))
    source = rig.home / "client/submetrics_client" / file
    source.write_text(source.read_text().replace(old, new))
    rig.hook_command[-1] = str(rig.home / "hooks/hook.py")
    with rig.daemon():
        rig.fire(rig.finished())
        assert rig.ping()["written"] == 0
    assert_logged_once(rig, "a")


def test_a_read_that_hangs_ends_at_the_deadline(rig):
    rig.may_crash = True
    with subprocess.Popen(rig.hook_command, stdin=subprocess.PIPE, env=rig.environment) as hook:
        assert hook.wait(30) == 0
    assert "not done after 5 s" in rig.troubles()
