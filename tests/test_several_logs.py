"""Logs from many machines, read as one."""

import gzip
import shutil
from collections import Counter

import pytest

from rig import SHELL_LOG, Rig, line, picked
from submetrics_cli.demo.week import Week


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


def test_a_call_whose_parts_lie_in_several_files_counts_whole(rig, team):
    for part in (3, 2, 2):
        rig.write(line("a", part=part), log=team / f"{len(list(team.iterdir()))}.jsonl")
        total = rig.json("-f", "team")["total"]
    assert (picked(total, "calls", "cost_usd"), rig.run("-f", "team").stderr) == ((3, 6), "")
    assert rig.run("export", "-f", "team").stdout.count('"a"') == 3


def test_a_later_part_is_not_added_to_a_rebuilt_call_that_holds_it(rig, team):
    rig.write(line("d", 100_000, context_tokens=7), log=team / "rebuilt.jsonl")
    rig.write(line("d", part=2, context_tokens=7), log=team / "march.jsonl")
    assert rig.json("-f", "team")["total"]["cost_usd"] == 6
    assert "march.jsonl" in rig.run("-f", "team").stderr


def test_an_original_gets_its_person_from_an_export_and_keeps_it_through_a_merge(rig, team):
    (team / "named.jsonl").write_text(rig.run("export", "--redact", "--as", "desk", "-f", "team/ci").stdout)
    (rig.home / "all.jsonl").write_text(rig.run("export", "-f", "team").stdout)
    for logs in ("team", "all.jsonl"):
        rows = rig.json("summary", "--by", "person", "-f", logs)["rows"]
        assert {row["key"]: row["cost_usd"] for row in rows} == {"desk": 3, None: 1}
    for command in ("log", "sessions", "session last"):
        shown = rig.run(*command.split(), "-f", "team", env={"COLUMNS": "120"}).stdout
        assert ("desk" in shown, "laptop.jsonl" in shown) == (True, True)


def test_three_peoples_overlapping_weeks_add_up_to_their_own_logs(rig):
    homes = {name: Rig(rig.home / name) for name in ("desk", "laptop", "ci")}
    (rig.home / "team").mkdir()
    for number, (name, home) in enumerate(homes.items()):
        home.home.mkdir()
        week = Week(home)
        week.draw.seed(number)
        week.play()
        for which, period in enumerate((["--until", "2d"], ["--since", "4d"])):
            export = home.run("export", "--redact", "--scope", "all", "--as", name, *period)
            (rig.home / f"team/{name}-{which}.jsonl").write_text(export.stdout)

    def costs(home, *arguments):
        return Counter({row["key"]: row["cost_usd"] for row in home.json(*arguments, "--scope", "all")["rows"]})

    own = {name: costs(home) for name, home in homes.items()}
    assert costs(rig, "-f", "team") == pytest.approx(sum(own.values(), Counter()))
    assert costs(rig, "--by", "person", "-f", "team") == pytest.approx(
        {name: each.total() for name, each in own.items()}
    )
    assert costs(rig, "--person", "ci", "-f", "team") == pytest.approx(own["ci"])
    causes = {row["cause"]: row for row in rig.json("why", "review", "-f", "team", "--person", "ci")["rows"]}
    assert causes == {row["cause"]: pytest.approx(row) for row in homes["ci"].json("why", "review")["rows"]}
    compared = {row["skill"]: row for row in rig.json("compare", "team/ci-0.jsonl", "team")["rows"]}
    assert compared["review"]["runs_after"] == 36


@pytest.mark.parametrize("where", ["one log", "two logs", "an export"])
def test_a_call_that_both_plugins_logged_counts_once(rig, where):
    def shell(description, ts, tokens):
        return {
            "ts": f"2026-02-07T{ts}Z",
            "session": "s",
            "skill": "review",
            "description": description,
            "total_tokens": tokens,
        }

    ours = [line("a", description="look", context_tokens=7), line("b", description="detached")]
    theirs = [shell("[review] look", "12:00:01", 7), shell("[review] detached", "11:59:00", None)]
    theirs += [shell("[lint] look", "12:00:02", 5) | {"skill": "lint"}, shell("[review] look", "09:00:00", 9)]
    rig.write(*theirs, *ours * (where == "one log"), log=rig.home / "team/old.jsonl")
    rig.write(*ours * (where != "one log"), log=rig.home / "team/new.jsonl")
    (rig.home / "an export").write_text(rig.run("export", "-f", "team").stdout)
    total = rig.json("-f", where if where == "an export" else "team")["total"]
    assert picked(total, "calls", "total_tokens") == (4, 100_014)
