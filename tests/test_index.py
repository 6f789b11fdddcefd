"""No answer depends on the index."""

import json
import os
import pty
import shutil
import sqlite3
import stat
import subprocess
import tempfile
from contextlib import closing
from operator import attrgetter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import PROGRAM, line, need
from submetrics_client import __version__
from submetrics_collector.log import logfile
from submetrics_ledger.config import Config, Price
from submetrics_ledger.filters import Filters
from submetrics_ledger.index import logs as indexed_logs
from submetrics_ledger.index import store, table
from submetrics_ledger.index.logs import Logs
from submetrics_ledger.index.query import Query
from submetrics_ledger.index.rows import rows_of
from submetrics_ledger.moments import moment
from submetrics_ledger.prices import Prices
from submetrics_ledger.scan import skipped_in
from submetrics_ledger.summary import KEYS, summarise

DAYS = st.sampled_from(["2026-02-07T12:00:00Z", "2026-02-08T12:00:00Z"])
OURS = st.builds(
    line,
    st.sampled_from("abc"),
    st.sampled_from([0, 7, 7, 99_999]),
    st.sampled_from(["claude-opus-5-6", "mine", "glm-5"]),
    ts=DAYS,
    part=st.integers(1, 3),
    session=st.sampled_from(["s", "t"]),
    person=st.sampled_from([None, None, "desk", "ci"]),
    skill=st.sampled_from([None, "x", "y"]),
    status=st.sampled_from(["completed", "failed"]),
    accuracy=st.sampled_from(["exact", "unknown"]),
)
SHELL = st.fixed_dictionaries({"ts": DAYS, "session": st.just("s"), "total_tokens": st.sampled_from([None, 5])})
LINES = st.lists(st.one_of(OURS, OURS, SHELL, st.just("damaged")), max_size=6).map(
    lambda lines: b"".join(json.dumps(each).encode() + b"\n" for each in lines)
)
EDITS = st.one_of(
    LINES.map(lambda new: lambda data: data + new),
    LINES.map(lambda new: lambda data: data + new),
    LINES.map(lambda new: lambda data: new),
    st.integers(1, 700).map(lambda count: lambda data: data[:-count]),
    st.just(lambda data: data.replace(b'"x"', b'"y"', 1)),
    st.just(lambda data: b"".join(sorted(data.splitlines(True)))),
)


facts = attrgetter("line", "parts", "sums", "source")


@given(st.lists(st.tuples(st.sampled_from("123"), EDITS, st.sampled_from([1, 1, 1, 1, 2])), min_size=2, max_size=8))
def test_an_index_that_followed_any_edits_equals_a_plain_read(steps):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "BATCH", 4)
        for name, edit, rate in steps:
            log = Path(folder, name)
            log.write_bytes(edit(log.read_bytes() if log.exists() else b""))
            paths, config = sorted(map(str, Path(folder).iterdir())), Config({"mine": Price(output=rate)})
            with store.opened(paths, Prices(config), [folder]) as indexed, closing(Logs(paths)) as logs:
                (afresh := table.Table(logs, Prices(config))).build_in_memory()
                query, calls = Query(indexed), list(Query(afresh).calls())
                assert list(map(facts, query.calls())) == list(map(facts, calls))
                assert skipped_in(indexed.logs.scans(), paths) == skipped_in(logs.scans(), paths)
                for by in KEYS:
                    assert query.summary([by]) == summarise(calls, by)
                midnight = moment("2026-02-08T00:00Z")
                early, late = (query.filtered(Filters(**{edge: midnight})).total() for edge in ("until", "since"))
                assert early.total_tokens + late.total_tokens == query.total().total_tokens


def index_files(rig, pattern="*"):
    return [path for path in (rig.home / ".cache").rglob(pattern) if path.is_file()]


def dollars(rig, *arguments):
    return rig.json(*arguments)["total"]["cost_usd"]


@pytest.fixture
def database(rig):
    rig.write(*(line(f"a{number}") for number in range(200)))
    assert dollars(rig) == 200
    [path] = index_files(rig, "*.sqlite")
    return path


def test_only_new_lines_are_read_and_an_edit_is_seen_though_it_keeps_size_and_time(rig, database, monkeypatch):
    def indexed():
        with store.opened([str(rig.log)], Prices(Config())) as calls:
            return Query(calls).total().cost_usd

    decoded, decode = [], indexed_logs.lines.decode
    monkeypatch.setattr(indexed_logs.lines, "decode", lambda raw: decoded.append(raw) or decode(raw))
    monkeypatch.setattr(indexed_logs, "CLOCK_STEP_NS", 0)
    with rig.log.open("a") as log:
        print(json.dumps(line("new")), file=log)
    assert (indexed(), indexed(), len(decoded)) == (201, 201, 1)

    before = rig.log.stat()
    rig.log.write_bytes(rig.log.read_bytes().replace(b"50000", b"    0", 3))
    os.utime(rig.log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert indexed() == 200


def alter_rows(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE pieces SET dollars = '9'")


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:5000]),
    "figures changed": lambda path: path.write_bytes(path.read_bytes().replace(b"1.0", b"7.0")),
    "rows changed": alter_rows,
    "a folder": lambda path: (path.unlink(), path.mkdir()),
    "manifest changed": lambda path: path.with_name("manifest").write_bytes(b"2 00000000\n{}"),
    "cache folder is a file": lambda path: (shutil.rmtree(path.parents[2]), path.parents[2].touch()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_changes_no_answer(rig, database, damage):
    DAMAGE[damage](database)
    assert [dollars(rig), dollars(rig, "log")] == [200, 200]


def test_an_index_of_another_release_is_not_used(rig, database, monkeypatch):
    monkeypatch.setattr(store, "__version__", "0.0.1")
    monkeypatch.setattr(table, "rows_of", lambda *_: [])
    with store.opened([str(rig.log)], Prices(Config())) as calls:
        assert Query(calls).total().total_tokens == 0
    monkeypatch.setattr(store, "__version__", __version__)
    monkeypatch.setattr(table, "rows_of", rows_of)
    assert rig.json()["total"]["total_tokens"] == 200 * 50_000


def test_a_report_is_right_while_another_holds_the_index(rig, database):
    rig.write(line())
    with logfile.lock(str(database.with_name("lock")), 0):
        assert dollars(rig) == 1


def test_a_report_is_right_on_a_read_only_disk(rig, database):
    need("unshare")
    rig.write(line())
    script = 'mount --bind -o ro "$1" "$1" && exec "$2" --format json'
    command = ["unshare", "-rm", "sh", "-c", script, "sh", rig.home, PROGRAM]
    printed = subprocess.run(command, env=rig.environment, capture_output=True, check=True).stdout
    assert json.loads(printed)["total"]["cost_usd"] == 1


def test_it_follows_the_rates_and_the_time_zone(rig, database):
    rig.configure("[prices.claude-opus-5-6]\noutput = 40")
    assert dollars(rig) == 400
    days = [rig.json("--by", "day", env={"TZ": zone})["rows"][0]["key"] for zone in ("UTC", "LINT-14")]
    assert days == ["2026-02-07", "2026-02-08"]


def test_it_is_private_and_goes_with_its_log(rig, database):
    assert {stat.S_IMODE(path.stat().st_mode) for path in index_files(rig)} == {0o600}
    other = rig.write(line(), log=rig.home / "other.jsonl")
    rig.run("-f", other)
    assert len(index_files(rig, "*.sqlite")) == 2
    other.unlink()
    rig.run()
    assert index_files(rig, "*.sqlite") == [database]


def test_a_large_log_shows_progress_on_a_terminal(rig):
    rig.write(*(line(f"a{number}", description="x" * 2000) for number in range(5000)))
    ours, theirs = pty.openpty()
    environment = rig.environment | {"TERM": "xterm"}
    subprocess.run([PROGRAM], env=environment, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b"Indexing" in os.read(ours, 9000)
    os.close(ours)
    os.close(theirs)


def test_a_bad_block_that_no_time_stamp_shows_changes_no_answer(rig, database):
    with store.opened([str(rig.log)], Prices(Config())) as calls:
        calls.database.execute("PRAGMA shrink_memory")
        with database.open("r+b") as file:
            file.write(bytes(database.stat().st_size))
        assert Query(calls).total().cost_usd == 200
