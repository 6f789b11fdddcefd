"""A log that a person has edited, and files that are no log."""

import gzip
import json
import math
import os
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig import REQUEST, SHELL_LOG, Rig, line, picked, record, summed, wait_until
from submetrics_cli.installation import own_context
from submetrics_cli.past_work import PastWork
from submetrics_client import connection
from submetrics_collector.claude.fold import Fold
from submetrics_collector.claude.layout import SessionFiles
from submetrics_collector.claude.session import Session
from submetrics_collector.log import checkpoint, logfile, spool
from submetrics_collector.log.commit import commit
from submetrics_collector.log.fields import FIELDS, USAGE_FIELDS
from submetrics_collector.log.validity import read_line
from submetrics_ledger import lines
from submetrics_ledger.calls import Ledger
from submetrics_ledger.config import Config
from submetrics_ledger.prices import Prices
from submetrics_made_up.session import append_rows, usage

WORK = st.tuples(st.sampled_from("abc"), st.integers(1000, 9999))
EDIT = st.lists(st.integers(0, 11), max_size=12)  # the lines to keep, in their new order


def resume(agent, tokens=1110):
    agent.now += 5
    agent.hear("More.")
    return agent.finish(usage(tokens, 0, 0, 0))


@given(st.lists(st.one_of(WORK, WORK, EDIT), min_size=3, max_size=14))
@settings(max_examples=150)
def test_after_any_edit_of_whole_lines_nothing_is_doubled_or_lost(steps):
    def counted():
        return {call.agent_id: call.total_tokens for call in Ledger([str(rig.log)], Prices(Config())).calls}

    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint, "WORTH_SAVING_BYTES", 0)
        patch.setattr(checkpoint, "FINGERPRINT_BYTES", 1)  # so that it shows no edit
        rig, billed = Rig(Path(home)), {}
        rig.write()
        agents = {name: rig.session().start(name, "[x] y") for name in "abc"}
        for step in steps:
            if isinstance(step, list):
                old = rig.log.read_bytes().splitlines(True)
                rig.log.write_bytes(b"".join(old[index % len(old)] for index in step if old))
                assert all(tokens <= billed[name] for name, tokens in counted().items())
                continue
            name, tokens = step
            resume(agents[name], tokens)
            billed[name] = billed.get(name, 0) + tokens
            fold = Fold(Session(SessionFiles("s", str(rig.session().path)), own_context()), 0)
            fold.advance({}, name.__eq__)
            commit(rig.places, fold.work().calls[0].records, math.inf)
            assert counted()[name] == billed[name]
        past = PastWork(rig.places, {str(rig.claude_folder): False})
        list(past.backlog.commit(past.records(), msgspec.json.encode))
        assert counted() == billed


def test_doctor_finds_a_deleted_part_and_a_backfill_restores_it(rig):
    agent = rig.session().start("a", "[x] y")
    for tokens in (1110, 2220):
        rig.fire(resume(agent, tokens))
    first, second = rig.lines()
    rig.write(second)
    assert "lacks 1 call" in " ".join(rig.run("doctor", code=1).stdout.split())
    rig.run("backfill")
    assert summed(rig.lines()) == 3330
    append_rows(rig.log, first)
    assert rig.json()["total"]["total_tokens"] == 3330


def test_a_repeated_line_counts_once_in_top_and_costs_no_later_work(rig):
    agent = rig.opened().start("a", "[x] y")
    rig.fire(resume(agent))
    append_rows(rig.log, *rig.lines())
    with rig.daemon():
        assert rig.json("top")["sessions"][0]["total_tokens"] == 1110
        rig.fire(resume(agent, 500))
    assert rig.json()["total"]["total_tokens"] == 1610


ODD = st.sampled_from([None, True, -1, 0, 1.0, 2**53, 2**53 + 1, "", "x", "\ud800", [], [{}], [1], {}, math.nan])
TIMES = st.from_regex(
    r"(0000|1969|202[34])-(0[02]|1[23])-(00|29|3[01])[Tt ](23|24):[56]9:[56]0(\.\d{0,2})?(Z|z||[+-](0[01]|24):?[06]0)",
    fullmatch=True,
)


@given(
    st.dictionaries(st.sampled_from([field.name for field in FIELDS]), ODD, max_size=2),
    st.dictionaries(st.sampled_from([field.name for field in USAGE_FIELDS]), ODD, max_size=1),
    st.one_of(st.just("2026-02-07T12:00:00Z"), TIMES),
    st.sampled_from([None, None, None, "ts", "session", "total_tokens", "part"]),
)
@settings(max_examples=1500)
def test_the_commit_and_the_reports_agree_on_what_a_valid_line_is(odd, odd_usage, ts, dropped):
    fields = line(ts=ts) | {"usage": [odd_usage]} | odd
    raw = json.dumps({name: value for name, value in fields.items() if name != dropped}).encode()
    try:
        is_valid = bool(lines.decode(raw))
    except (ValueError, msgspec.DecodeError):
        is_valid = False
    assert bool(read_line(raw)) == is_valid


def test_a_line_that_reports_skip_does_not_count_as_logged(rig):
    rig.fire(rig.finished())
    rig.write(rig.lines()[0] | {"ts": "yesterday"})
    rig.fire(rig.session().event("Stop"))
    assert picked(rig.json()["total"], "calls", "total_tokens") == (1, REQUEST)


def test_neither_the_spool_nor_the_daemon_writes_such_a_line(rig):
    spool.put(rig.places, [record(ts="yesterday"), record("good", description="odd")])
    good = next(path for path in map(Path, spool.waiting(rig.places)) if b"good" in path.read_bytes())
    good.write_bytes(good.read_bytes().replace(b"odd", b"\\ud800"))
    with rig.daemon():
        wait_until(lambda: not spool.waiting(rig.places))
        reply = connection.ask(rig.places.log, {"op": "commit", "records": [record(ts="2026-02-30T00:00:00Z")]}, 30)
    assert "ts is not valid" in reply["error"]
    assert [picked(each, "agent_id", "description") for each in rig.lines()] == [("good", "?")]
    assert len(list(Path(rig.places.spool).glob("*.damaged"))) == 1


NO_LOGS = {
    "notes": b"milk\neggs",
    "one line": b"milk",
    "notes that quote a line": b"# Notes\n" + SHELL_LOG.read_bytes().splitlines(True)[0] + b"ask about it",
    "gzip": gzip.compress(SHELL_LOG.read_bytes()),
    "stored gzip": gzip.compress(SHELL_LOG.read_bytes(), 0),
    "UTF-16": SHELL_LOG.read_text().encode("utf-16"),
    "another program's": b'{"ts":"2026-02-07T12:00:00Z","level":"info"}\n',
}


@pytest.mark.parametrize("kind", NO_LOGS)
def test_a_file_that_is_no_log_is_left_alone(rig, kind):
    event, other = rig.finished(), rig.home / "other"
    other.write_bytes(NO_LOGS[kind])
    for command in ("backfill", "daemon"):
        assert "not a submetrics log" in rig.run(command, "-f", other, code=1).stderr
    assert list(rig.home.glob("other*")) == [other]
    rig.fire(event, env={"SUBMETRICS_LOG": str(other)})
    assert len(list(rig.home.glob("other.d/spool/*"))) == 1
    assert "not a submetrics log" in (rig.home / "other.d/troubles.txt").read_text()
    assert "would overwrite" in rig.run("html", "-f", SHELL_LOG, "-o", other, code=1).stderr
    assert other.read_bytes() == NO_LOGS[kind]


@pytest.mark.parametrize("start", [b'{"ts":"2026-', b'{"ts":"2026-\n', b"\n\n", b"oops\n" + SHELL_LOG.read_bytes()])
def test_a_damaged_log_is_still_a_log(rig, start):
    rig.write().write_bytes(start)
    rig.fire(rig.finished())
    assert b'"agent_id":"a"' in rig.log.read_bytes()


def test_the_page_replaces_a_page_but_not_a_rotated_log(rig):
    rig.write(line())
    rotated = rig.write(line("old"), log=rig.home / "old.html")
    assert "is a log" in rig.run("html", "-o", rotated, code=1).stderr
    assert rig.run("html", "-o", "page").stdout == rig.run("html", "-o", "page").stdout


def test_a_link_to_the_log_shares_its_lock(rig):
    rig.write()
    (rig.home / "link").symlink_to(rig.log)
    with logfile.lock(rig.places.lock, 0):
        rig.fire(rig.finished(), env={"SUBMETRICS_LOG": str(rig.home / "link")})
    assert (rig.lines(), len(os.listdir(rig.home / "link.d/spool"))) == ([], 1)
