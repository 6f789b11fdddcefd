"""The daemon as a process, over its real socket."""

import json
import os
import signal
import socket
import stat
import time
from contextlib import ExitStack, contextmanager, suppress

import anyio
import pytest

from rig import Rig, picked, record, wait_until
from submetrics_client import __version__, connection
from submetrics_client.record import record_of
from submetrics_collector.log import logfile
from submetrics_daemon.writer import Writer
from submetrics_made_up.session import usage


@contextmanager
def connected(rig):
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(30)
        connection.reach(connection.socket_of(rig.places.log), client.connect)
        yield client


def commit_line(*records, **fields):
    return json.dumps({"v": 1, "op": "commit", "records": records, **fields}).encode() + b"\n"


def test_the_daemon_writes_the_same_line_as_the_hook(rig):
    event = rig.finished()
    rig.fire(event)
    direct = rig.lines()
    rig.log.unlink()
    with rig.daemon():
        rig.fire(event)
        assert rig.ping()["written"] == 1
    assert [list(line.items()) for line in rig.lines()] == [list(line.items()) for line in direct]


def test_the_daemon_reads_the_transcripts_with_the_hooks_home_and_config_folder(rig):
    theirs = rig.home / "other-config"
    (theirs / "skills/x").mkdir(parents=True)
    (theirs / "skills/x/SKILL.md").write_text("Do it.")
    event = rig.session(now=time.time() + 5).start("a", "[x] work").finish(usage())
    with rig.daemon():
        rig.fire(event, env={"CLAUDE_CONFIG_DIR": str(theirs), "SUBMETRICS_LOG": str(rig.log)})
        assert (rig.ping()["written"], bool(rig.lines()[0]["skill_version"])) == (1, True)


def test_a_large_first_read_is_left_to_the_hook_and_the_budget_still_speaks(rig):
    rig.budget(session_usd=0)
    agent = rig.opened().start("a", "x")
    agent.work([usage()] * 5, result="x" * 1_000_000)
    agent.finish(usage())
    with rig.daemon():
        said = rig.hook_output(agent.session.event("Stop"), env={"SUBMETRICS_BUDGET": "config.toml"})
        assert (picked(rig.ping(), "written", "refused"), len(rig.lines()), b"session_usd" in said) == ((0, 1), 1, True)


def test_the_hooks_record_holds_no_prompt_answer_or_command():
    event = {
        "prompt": "secret",
        "last_assistant_message": "secret",
        "background_tasks": [{"id": "a", "command": "secret"}],
    }
    event |= {"tool_input": {"prompt": "secret", "model": "haiku"}, "tool_response": "secret\ntotal_tokens: 5"}
    sent = record_of(json.dumps(event).encode())
    assert ("secret" in str(sent), sent["tool_input"], sent["reported"]["totalTokens"]) == (
        False,
        {"model": "haiku"},
        5,
    )


def test_the_hook_is_done_before_claude_code_kills_it_at_the_end_of_a_session():
    sent = record_of(b'{"hook_event_name": "SessionEnd"}')
    assert sent["waits_until"] - sent["began"] < sent["patience_s"] < 1.5


def test_a_record_that_comes_after_its_hook_gave_up_is_refused(rig):
    late = record_of(json.dumps(rig.finished()).encode()) | {"waits_until": time.time() - 1}
    with rig.daemon():
        reply = connection.ask(rig.places.log, {"op": "collect", "version": __version__, "record": late}, 30)
    assert (reply["ok"], rig.lines()) == (False, [])


def test_a_line_is_on_disk_before_it_is_acknowledged(rig, monkeypatch):
    async def commit():
        writer = Writer(rig.places)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(writer.run)
            await writer.commit([record()])
            tasks.cancel_scope.cancel()

    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_size))
    anyio.run(commit)
    assert synced == [rig.log.stat().st_size]


def test_a_burst_is_written_once(rig):
    with rig.daemon(), ExitStack() as stack:
        clients = [stack.enter_context(connected(rig)) for _ in range(120)]
        for number, client in enumerate(clients):
            client.sendall(commit_line(record(f"a{number % 40}")))
        assert sum(json.loads(client.recv(1000))["written"] for client in clients) == len(rig.lines()) == 40


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"hello\n", "malformed"),
        (b'{"v":1,"op":"\xff"}\n', ""),
        (b'{"v":1,"op":"dance"}\n', "dance"),
        (b'{"v":1,"op":"collect","version":"%s","record":{}}\n' % __version__.encode(), "no hook's record"),
        (commit_line(record(), v=2), "$.v"),
        (commit_line(record(total_tokens="many")), "total_tokens"),
        (commit_line(record(total_tokens=-1)), "total_tokens"),
        (commit_line(record(), record(novelty=1)), "novelty"),
        (commit_line(record(usage=[{"novelty": 1}])), "novelty"),
    ],
)
def test_a_bad_request_is_refused_and_the_connection_goes_on(rig, line, cause):
    with rig.daemon(), connected(rig) as client, client.makefile("rb") as replies:
        client.sendall(line + commit_line(record("good")))
        refusal, acknowledgement = json.loads(replies.readline()), json.loads(replies.readline())
    assert refusal["ok"] is False
    assert cause in refusal["error"]
    assert acknowledgement == {"v": 1, "ok": True, "written": 1}
    assert [line["agent_id"] for line in rig.lines()] == ["good"]


def test_silence_floods_and_hang_ups_do_not_stop_other_clients(rig):
    with rig.daemon(), connected(rig), connected(rig) as flood:
        with suppress(OSError):
            flood.sendall(b"x" * 3_000_000)
        assert b"1,000,000 bytes" in flood.recv(1000)
        with connected(rig) as rude:
            rude.sendall(b'{"v":1,"op":"ping"}\n{"v"')
        rig.fire(rig.finished())
        assert rig.ping()["written"] == 1


def test_a_second_daemon_says_so_and_leaves_the_first_alone(rig):
    with rig.daemon() as first:
        assert "already running" in rig.run("daemon", code=1).stderr
        assert rig.ping()["pid"] == first.pid


def test_a_stale_socket_is_replaced_by_one_that_only_the_user_can_reach(rig):
    with rig.daemon():
        pass
    assert os.path.exists(connection.socket_of(rig.places.log))
    with rig.daemon():
        assert [
            stat.S_IMODE(os.stat(path).st_mode) for path in (rig.places.state, connection.socket_of(rig.places.log))
        ] == [0o700, 0o600]


def test_sigterm_finishes_what_was_accepted(rig):
    with rig.daemon() as daemon, connected(rig), connected(rig) as client:
        with logfile.lock(rig.places.lock, 0):
            client.sendall(commit_line(record()))
            wait_until(rig.ping)  # answered after the earlier request was read
            daemon.send_signal(signal.SIGTERM)
        assert json.loads(client.recv(1000))["written"] == 1
        assert daemon.wait(30) == 0
    assert not os.path.exists(connection.socket_of(rig.places.log))


def test_a_path_too_long_for_a_socket_works(tmp_path):
    rig = Rig(tmp_path / ("long " * 40))
    rig.home.mkdir()
    with rig.daemon():
        rig.fire(rig.finished())
        assert rig.ping()["written"] == 1
