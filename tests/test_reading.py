"""Logs as they are really found."""

import gzip
import json
import subprocess

import pytest

from rig import PROGRAM, SHELL_LOG, line, picked

SAVED = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "no last newline": bytes.rstrip,
    "unknown fields": lambda data: data.replace(b'{"', b'{"new": [1], "'),
    "reversed": lambda data: b"".join(data.splitlines(True)[::-1]),
}


@pytest.fixture
def log(rig):
    rig.write(line("a", status="interrupted"), line("b", ts="2026-02-08T00:00:00Z"), line("a", part=2))
    rig.log.write_bytes(rig.log.read_bytes() + SHELL_LOG.read_bytes())
    return rig.log


@pytest.mark.parametrize("how", SAVED)
def test_however_it_was_saved_it_reads_the_same(rig, log, how):
    clean = rig.json("log", "--sort", "cost", "-n", 2)
    log.write_bytes(SAVED[how](log.read_bytes()))
    assert rig.json("log", "--sort", "cost", "-n", 2) == clean
    assert picked(clean["rows"][0], "cost_usd", "status", "duration_ms") == (2, "completed", 120_000)
    assert picked(clean["total"], "calls", "total_tokens", "inexact_calls") == (6, 209_734, 4)


def test_the_shell_plugins_lines_read_as_ours(rig):
    rows = rig.json("-f", SHELL_LOG, "log")["rows"]
    assert [picked(row, "description", "model", "subagent_type", "accuracy", "total_tokens") for row in rows[:2]] == [
        ("in the background", None, "general-purpose", "unknown", None),
        ("=SUM(A1) <b>diff</b>", "sonnet", None, "reported", 18000),
    ]


def test_damaged_lines_are_skipped_counted_and_named(rig):
    bad = [line("b", total_tokens="5"), line("c", description="x" * 1_000_000), line("d", ts="soon"), [1], {}]
    rig.write(line("a"), *bad, line("e", description="after"))
    rig.log.write_bytes(rig.log.read_bytes() + b"\xff\n" + b"[" * 9000 + b'\n{"ts":')
    run = rig.run("log", "--format", "json")
    report = json.loads(run.stdout)
    assert ([row["description"] for row in report["rows"]], report["skipped_lines"]) == (["after", None], 8)
    assert all(f"line {number}:" in run.stderr for number in (2, 3, 4, 5, 6, 8, 9, 10))
    assert "line 3: it is over 1 MB" in run.stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"skill,tokens\na,1\n", "line 1"),
        (b'{"type":"user"}\n', "`ts`"),
        (gzip.compress(b"{}", mtime=0), "compressed"),
        ("{}\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_is_no_log_is_refused_with_the_cause(rig, data, cause):
    (rig.home / "other").write_bytes(data)
    said = rig.run("-f", "other", code=1).stderr
    assert "not a submetrics log" in said
    assert cause in said


@pytest.mark.parametrize("command", ["summary", "log", "sessions", "session last", "skill x"])
def test_an_empty_or_missing_log_says_what_to_do(rig, command):
    assert "submetrics backfill" in rig.run(*command.split()).stdout
    assert rig.json(*command.split(), "-f", rig.write())["total"]["calls"] == 0


def test_a_mistyped_path_is_an_error_not_a_zero(rig):
    assert "no log at typo" in rig.run("-f", "typo", code=1).stderr


def test_a_log_can_come_through_a_pipe(rig, log):
    command = [PROGRAM, "log", "-f", "/dev/stdin", "--format", "json"]
    piped = subprocess.run(command, input=log.read_bytes(), env=rig.environment, capture_output=True, check=True)
    assert json.loads(piped.stdout) == rig.json("log")
