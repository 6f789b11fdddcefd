"""Logs from many machines, read as one."""

import gzip
import shutil

import pytest

from rig import SHELL_LOG, line, picked


@pytest.fixture
def team(rig):
    rig.write(line("a"), line("b"), log=rig.home / "team/laptop.jsonl")
    rig.write(line("b"), line("c"), line("b", part=2), log=rig.home / "team/ci/job 1/log.jsonl")
    return rig.home / "team"


def by_source(rig, *arguments):
    rows = rig.json("summary", "--by", "source", *arguments)["rows"]
    return {row["key"]: picked(row, "calls", "cost_usd") for row in rows}


def test_a_call_counts_once_from_the_log_that_holds_most_of_it(rig, team):
    expected = {"team/laptop.jsonl": (1, 1), "team/ci/job 1/log.jsonl": (2, 3)}
    assert by_source(rig, "-f", "team") == expected
    assert by_source(rig, "-f", "team/laptop.jsonl", "-f", "team/ci") == expected
    assert by_source(rig, "-f", "team", "-f", "team/laptop.jsonl", "-f", team) == expected


@pytest.mark.parametrize("command", ["log", "sessions", "session last", "skill review"])
def test_every_report_takes_a_folder(rig, team, command):
    assert picked(rig.json(*command.split(), "-f", "team")["total"], "calls", "cost_usd") == (3, 4)


def test_lines_with_no_id_are_told_by_their_rank_in_their_file(rig):
    twin = SHELL_LOG.read_text().splitlines(True)[0]
    for name, copies in (("one.jsonl", 2), ("other.jsonl", 3)):
        (rig.home / name).write_text(twin * copies)
    assert rig.json("-f", "one.jsonl", "-f", "other.jsonl")["total"]["calls"] == 3


def test_what_lies_beside_logs_is_passed_over_in_silence(rig, team):
    rig.fire(rig.finished("d"), env={"SUBMETRICS_LOG": str(team / "Live.jsonl")})
    (team / "README.md").write_text("Our logs")
    (team / "._laptop.jsonl").write_bytes(b"\0\5\x16\7")
    (team / "empty.jsonl").touch()
    (team / "loop").symlink_to(team)
    assert rig.run("-f", "team").stderr == ""
    assert rig.json("-f", "team")["total"]["calls"] == 4


def test_a_file_that_may_hold_calls_is_never_left_out_in_silence(rig, team):
    (team / "old.jsonl.gz").write_bytes(gzip.compress(SHELL_LOG.read_bytes()))
    (team / "answers.jsonl").write_text('{"type":"result"}\n' * 30)
    said = rig.run("-f", "team").stderr
    assert "team/old.jsonl.gz" in said
    assert said.count("answers.jsonl") == said.count("team/answers.jsonl is not a submetrics log") == 1
    report = rig.json("-f", "team")
    assert (report["total"]["calls"], report["skipped_lines"]) == (3, 30)


def test_damaged_lines_are_counted_over_all_logs(rig, team):
    for log in team.rglob("*.jsonl"):
        log.write_text(log.read_text() + "torn\n" * 25)
    said = rig.run("-f", "team").stderr.splitlines()
    assert (said[0], len(said), said[-1]) == ("Skipped 50 damaged lines:", 22, "  and 30 more")


def test_a_folder_without_logs_is_an_error_not_a_zero(rig, team):
    rig.write(line("z"))
    (rig.home / "nothing").mkdir()
    assert "holds no log" in rig.run("-f", "nothing", code=1).stderr


def test_the_table_tells_files_of_one_name_apart(rig, team):
    shutil.move(team / "laptop.jsonl", team / "log.jsonl")
    shown = rig.run("summary", "--by", "source", "-f", "team").stdout
    assert "job 1/log.jsonl" in shown
    assert "team/log.jsonl" in shown


def test_the_page_never_overwrites_a_log_in_a_folder(rig, team):
    assert "is a log" in rig.run("html", "-f", "team", "-o", "team/laptop.jsonl", code=1).stderr


@pytest.mark.parametrize("command", ["backfill", "daemon", "doctor", "top"])
def test_a_command_for_one_log_refuses_a_folder(rig, team, command):
    assert "not a folder" in rig.run(command, "-f", "team", code=2).stderr


def test_a_log_split_between_the_parts_of_a_call_is_named(rig, team):
    assert rig.run("-f", "team").stderr == ""
    rig.write(line("a", part=2), log=team / "march.jsonl")
    assert "march.jsonl" in rig.run("-f", "team").stderr


def test_a_corrected_log_beside_the_shell_plugins_gets_a_warning(rig, team):
    shell = {"ts": "2026-02-07T12:00:00Z", "session": "old", "total_tokens": 5}
    rig.write(shell, line("resumed", session="old"), log=team / "old.jsonl")
    assert rig.run("-f", "team").stderr == ""
    rig.write(line("corrected", session="old"), log=team / "new.jsonl")
    assert "1 session may count twice" in rig.run("-f", "team").stderr
