"""Which files `backfill` reads, in folders and in archives."""

import shutil
import tarfile
import tempfile

import pytest

from rig import NOON, REQUEST, picked, rows_in, summed
from submetrics_cli import archives
from submetrics_made_up.session import append_rows, usage


def past_session(rig, name="s"):
    main = rig.session(name, now=NOON).main()
    main.ask("p1")
    main.work([usage()], tool={"name": "Read", "input": {"file_path": "notes.txt"}}, result="x" * 4000)
    main.finish(usage(read=11_000, written=2000))
    return main


@pytest.mark.parametrize("place", ["audit.jsonl", ".claude/projects/-home-demo-shop/saved.jsonl"])
def test_a_file_that_only_repeats_a_session_is_left_out(rig, place):
    main = past_session(rig)
    rig.run("backfill", "-f", "alone.jsonl")
    stream = ({"type": row["type"], "message": row["message"], "session_id": "s"} for row in rows_in(main.path))
    append_rows(rig.home / place, *stream)
    rig.run("backfill", "--from", rig.home)
    assert rig.tokens_by("day") == rig.tokens_by("day", "-f", "alone.jsonl")


def test_transcripts_one_folder_deeper_are_found(rig):
    moved = past_session(rig, "moved").path
    past_session(rig)
    (moved.parent / "old").mkdir()
    moved.rename(moved.parent / "old" / moved.name)
    rig.run("backfill")
    assert rig.tokens_by("session").keys() == {"s", "moved"}


def test_a_fresh_copy_of_old_work_is_over(rig):
    rig.session(now=NOON).start("a", "x").work([usage()])
    rig.run("backfill")
    assert [picked(line, "status", "total_tokens") for line in rig.lines()] == [("interrupted", REQUEST)]


def test_why_finds_the_transcript_where_backfill_did(rig):
    past_session(rig)
    elsewhere = (rig.claude_folder / "projects").rename(rig.home / "copy")
    rig.run("backfill", "--from", elsewhere)
    assert "notes.txt" in rig.run("why", "--session", "s").stdout


@pytest.fixture
def packed(rig, tmp_path, monkeypatch):
    """Makes an archive of three sessions. Nothing that was unpacked may stay behind."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for name in "abc":
        past_session(rig, name)
    yield lambda kind: shutil.make_archive(str(rig.home / "old"), kind, rig.claude_folder)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("past_header", [0, 100, 600])
def test_a_tar_that_is_cut_short_is_refused(rig, packed, past_header):
    with tarfile.open(path := packed("tar")) as tar:
        size = tar.getmembers()[-1].offset + past_header
    with open(path, "r+b") as file:
        file.truncate(size)
    assert "old.tar is neither" in rig.run("backfill", "--from", path, code=1).stderr
    assert rig.main_lines() == []


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_an_archive_past_the_limit_or_the_free_space_is_refused(rig, packed, monkeypatch, kind):
    path = packed(kind)
    with monkeypatch.context() as patch:
        patch.setattr(archives, "MOST_BYTES", 1000)
        assert f"{path} holds over" in rig.run("backfill", "--from", path, code=1).stderr
    with monkeypatch.context() as patch:
        full = shutil.disk_usage(rig.home)._replace(free=1000)
        patch.setattr(shutil, "disk_usage", lambda _: full)
        assert f"{path} will not fit" in rig.run("backfill", "--from", path, code=1).stderr
    rig.run("backfill", "--from", path)
    assert summed(rig.main_lines(), "requests") == 6


def test_a_tar_whose_end_was_never_written_is_refused(rig, packed):
    with tarfile.open(path := packed("tar")) as tar:
        kept, size = tar.getmembers()[-1].offset_data + 100, tar.fileobj.seek(0, 2)
    with open(path, "r+b") as file:
        file.truncate(kept)
        file.truncate(size)
    assert "old.tar is neither" in rig.run("backfill", "--from", path, code=1).stderr


def test_config_folders_beside_a_projects_folder_are_found_but_not_a_plugins_samples(rig):
    for name, place in (("top", ""), ("laptop", "laptop/.claude"), ("sample", "plugins/x/tests")):
        (folder := rig.home / "backup" / place / "projects/-x").mkdir(parents=True)
        shutil.move(past_session(rig, name).path, folder)
    rig.run("backfill", "--from", rig.home / "backup")
    assert rig.tokens_by("session").keys() == {"top", "laptop"}
