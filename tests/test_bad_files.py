"""One bad file is named and tried again later, and all other work goes on."""

import os
import shutil
import time
from pathlib import Path

import pytest

from rig import REQUEST, need, picked, record, wait_until
from submetrics_cli.installation import own_context
from submetrics_collector.claude.layout import SessionFiles
from submetrics_collector.log import spool
from submetrics_collector.sessions.sweep import sweep
from submetrics_made_up.session import usage


@pytest.fixture(autouse=True)
def unprivileged(rig):
    """Root reads anything, until it drops that right."""
    if os.geteuid() == 0:
        need("setpriv")
        rig.prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]


def fifo(path):
    path.unlink(missing_ok=True)
    os.mkfifo(path)


def agents(rig):
    return sorted(line["agent_id"] for line in rig.lines())


def meta(agent):
    return agent.path.with_suffix(".meta.json")


SPOILERS = {
    "a FIFO for a transcript": lambda agent: fifo(agent.path),
    "a FIFO for a meta file": lambda agent: fifo(meta(agent)),
    "an unreadable transcript": lambda agent: agent.path.chmod(0),
    "an unreadable meta file": lambda agent: meta(agent).chmod(0),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize("way", ["backfill", "Stop", "SessionEnd"])
def test_a_bad_parent_hides_no_other_call_and_is_logged_once_it_is_good(rig, spoiler, way):
    def run(name):
        if way == "backfill":
            return rig.run("backfill").stderr
        rig.fire(session.event(name))
        return rig.troubles()

    session = rig.session()
    bad = session.start("bad", "[x] y")
    bad.finish(usage())
    session.start("child", "z", parentAgentId="bad").finish(usage())
    saved = {path: path.read_bytes() for path in (bad.path, meta(bad))}
    SPOILERS[spoiler](bad)
    assert "agent-bad" in run(way)
    assert agents(rig) == ["child"]
    for path, data in saved.items():
        path.unlink()
        path.write_bytes(data)
    run("SessionStart" if way == "SessionEnd" else way)
    assert agents(rig) == ["bad", "child"]


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_the_budget_holds_beside_a_bad_file(rig, spoiler):
    rig.budget(session_usd=1, action="block")
    session = rig.opened()
    rig.spend(session.start("a", "x", "claude-opus-5-6"), 2)
    SPOILERS[spoiler](session.start("bad", "y"))
    fifo(session.path)
    with rig.daemon():
        assert picked(rig.json("top")["sessions"][0], "cost_usd", "inexact_calls") == (2, 1)
        assert b'"deny"' in rig.hook_output(session.event("PreToolUse", tool_name="Agent", tool_use_id="t"))
    assert "agent-bad" in rig.troubles()


@pytest.mark.parametrize("odd", ["x\0y", "\ud800", "../../x", "x" * 5000, 7])
def test_an_odd_value_in_a_meta_file_costs_no_call(rig, odd):
    fields = dict.fromkeys(("parentAgentId", "toolUseId", "agentType", "model"), odd)
    rig.session(cwd="/x").start("a", f"[{odd}] y", **fields).finish(usage())
    rig.run("backfill")
    assert rig.json()["total"]["total_tokens"] == REQUEST


def test_a_file_name_that_is_not_utf_8_is_logged_once(rig):
    session = rig.opened()
    session.start(os.fsdecode(b"caf\xe9"), "x").finish(usage())
    with rig.daemon():
        assert rig.json("top")["sessions"][0]["total_tokens"] == REQUEST
        rig.fire(session.event("Stop"))
        rig.run("backfill")
        assert rig.ping()["written"] == 1
    assert agents(rig) == ["caf?"]


@pytest.mark.parametrize("depth", range(4))
def test_an_unreadable_folder_is_named(rig, depth):
    rig.finished()
    folder = (rig.session().folder, *rig.session().folder.parents)[depth]
    folder.chmod(0)
    assert f"Could not read {folder}" in rig.run("backfill").stderr
    folder.chmod(0o700)


def test_unreadable_compactions_make_a_lower_bound_until_they_can_be_read(rig):
    event = rig.finished()
    calls = rig.session().folder / "model-calls/calls.jsonl.record"
    calls.parent.mkdir()
    calls.touch(0)
    rig.fire(event)
    calls.chmod(0o600)
    rig.run("backfill")
    assert [line["accuracy"] for line in rig.lines()] == ["lower_bound", "exact"]


def test_an_unreadable_spool_file_waits(rig):
    spool.put(rig.places, [record("waiting")])
    [path] = map(Path, spool.waiting(rig.places))
    path.chmod(0)
    rig.fire(rig.finished())
    assert path.name in rig.troubles()
    path.chmod(0o600)
    rig.fire(rig.session().event("Stop"))
    assert agents(rig) == ["a", "waiting"]


def test_a_transcript_too_large_for_the_deadline_is_not_read_by_every_hook(rig, monkeypatch):
    def swept():
        session, sent = SessionFiles("s", str(rig.session().path)), []
        sweep(rig.places, session, own_context().but(deadline=time.monotonic() + 100), sent.extend)
        return [each["agent_id"] for each in sent], list(session.faults.values())

    ticks = iter(range(10**6))  # each row takes a second
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    large = rig.session().start("large", "x")
    large.work([usage()] * 100)
    large.finish(usage())
    rig.finished("small")
    assert swept() == (["small"], ["too large to read in time"])
    assert swept() == (["small"], [])


@pytest.mark.parametrize("mistake", ["output = 'x'", "output = x", "[price.m]"])
def test_a_mistake_under_prices_leaves_the_budget_on(rig, mistake):
    rig.configure(f"[prices.m]\n{mistake}\n[budget]\nsession_calls = 0\naction = 'block'")
    with rig.daemon():
        assert b'"deny"' in rig.hook_output(rig.opened().event("PreToolUse", tool_name="Agent"))


@pytest.mark.parametrize("mistake", ["action = 'x'", "action = block"])
def test_a_mistake_under_budget_stops_no_report(rig, mistake):
    rig.configure(f"[budget]\n{mistake}\n[prices.claude-sonnet-5-6]\noutput = 1e6")
    rig.fire(rig.finished())
    run = rig.run()
    assert ("$200.00" in run.stdout, "has a mistake" in run.stderr) == (True, True)


def test_the_budget_outlives_the_state_folder(rig):
    rig.budget(session_usd=1, action="block")
    session = rig.opened()
    rig.spend(session.start("a", "x", "claude-opus-5-6"), 2)
    with rig.daemon():
        shutil.rmtree(rig.places.state)
        wait_until(rig.ping)
        assert b'"deny"' in rig.hook_output(session.event("PreToolUse", tool_name="Agent", tool_use_id="t"))
        assert "already running" in rig.run("daemon", code=1).stderr
