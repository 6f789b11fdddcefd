"""A request counts once, for the session that made it, whichever files hold it."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from rig import REQUEST, picked
from submetrics_made_up.session import usage

ID = "a0123456789abcdef"


def logged(rig):
    return [picked(each, "session", "agent_id", "total_tokens") for each in rig.lines()]


def branched(rig, agent, name="branch"):
    """As `/branch` leaves it: the same bytes in another session, where it may go on."""
    session = rig.session(name)
    shutil.copytree(agent.session.folder, session.folder)
    agent.session = session
    return session


def age(rig, hours=48):
    for path in rig.claude_folder.rglob("*"):
        os.utime(path, (0, time.time() - hours * 3600))


def test_a_copy_adds_nothing_and_is_read_only_once(rig):
    agent = rig.session().start(ID, "[x] y")
    rig.fire(agent.finish(usage()))
    session = branched(rig, agent)
    with rig.daemon():
        rig.fire(session.event("Stop"))
        assert [each["calls"] for each in rig.json("top")["sessions"] if each["session"] == "branch"] == [0]
    assert logged(rig) == [("s", ID, REQUEST)]
    agent.path.write_bytes(agent.path.read_bytes().replace(b'"output_tokens":200', b'"output_tokens":999'))
    rig.fire(session.event("Stop"))
    assert logged(rig) == [("s", ID, REQUEST)]


def test_top_hides_a_copy_also_when_its_own_session_is_closed(rig):
    agent = rig.session().start(ID, "[x] y")
    agent.finish(usage())
    branched(rig, agent)
    rig.opened("branch")
    with rig.daemon():
        assert [each["calls"] for each in rig.json("top")["sessions"]] == [0]


def test_a_call_resumed_on_both_sides_of_a_branch_has_the_work_of_both(rig):
    original = rig.session()
    agent = original.start(ID, "[x] y")
    rig.fire(agent.finish(usage()))
    for session in (branched(rig, agent), original):
        agent.session, agent.now = session, agent.now + 60
        agent.hear("More.")
        rig.fire(agent.finish(usage()))
    assert logged(rig) == [("s", ID, REQUEST)] * 3
    rig.run("backfill", "-f", "new")
    assert rig.jq("map([.session, .total_tokens])", rig.home / "new") == [["s", 3 * REQUEST]]


@pytest.mark.parametrize("keeps_original", [True, False])
def test_a_folder_that_a_person_copied_counts_once(rig, keeps_original):
    rig.finished(ID)
    folder = rig.session().folder.parent
    shutil.copytree(folder, f"{folder}.bak")
    shutil.copytree(folder.parent, f"{folder.parent} copy")
    shutil.copy(f"{folder}.bak/subagents/agent-{ID}.jsonl", f"{folder}.bak/subagents/agent-{ID} (1).jsonl")
    if not keeps_original:
        shutil.rmtree(folder)
    assert "Would log 1 call with 11,210" in rig.run("backfill", "--dry-run").stdout
    rig.run("backfill")
    assert logged(rig) == [("s", ID, REQUEST)]


def test_a_meta_file_that_clear_copied_is_no_call(rig):
    agent = rig.session().start(ID, "[x] y", finished=True)
    rig.fire(agent.finish(usage()))
    session = branched(rig, agent, "cleared")
    agent.path.unlink()
    rig.fire(session.event("SessionEnd"))
    assert logged(rig) == [("s", ID, REQUEST)]


def test_the_rest_of_a_call_whose_start_has_expired_is_not_logged_again(rig):
    first = rig.session()
    agent = first.start(ID, "[x] y")
    agent.work([usage()])
    agent.session = rig.session("cleared")
    agent.note()
    rig.fire(agent.finish(usage()))
    shutil.rmtree(first.folder)
    age(rig)
    rig.fire(agent.session.event("Stop"))
    rig.run("backfill")
    assert logged(rig) == [("s", ID, 2 * REQUEST)]


def test_a_call_that_an_old_release_logged_for_the_branch_stays_there(rig):
    agent = rig.session().start(ID, "[x] y")
    agent.work([usage()])
    branched(rig, agent)
    rig.fire(agent.finish(usage()))
    rig.write(rig.lines()[0] | {"session": "branch"})
    age(rig)
    rig.run("backfill")
    assert logged(rig) == [("branch", ID, 2 * REQUEST)]


def spawn_teammate(lead, team):
    asked = {"description": "[team] build", "subagent_type": "Plan", "name": "builder", "prompt": "Build."}
    main = lead.main()
    main.hear("Hire one.")
    main.respond(usage(), "tool_use", tool={"name": "Agent", "input": asked})
    main.get_result(toolUseResult={"status": "teammate_spawned", "agent_id": f"builder@{team}", "name": "builder"})


def test_the_turns_of_a_teammate_that_repeat_each_other_are_one_call(rig):
    session = rig.session()
    spawn_teammate(session, "crew")
    agent = session.start("a2", None, task="<teammate-message>Build.", toolUseId=None, agentType="builder")
    agent.finish(usage())
    earlier = agent.path.read_text()
    agent.id = "a1"
    agent.path.write_text(earlier.replace('"a2"', '"a1"'))
    agent.note()
    agent.hear("<teammate-message>More.")
    agent.finish(usage())
    rig.run("backfill")
    rig.fire(session.event("Stop"))
    assert [picked(each, "agent_id", "total_tokens", "subagent_type", "skill") for each in rig.lines()] == [
        ("a2", 2 * REQUEST, "Plan", "team")
    ]


@pytest.mark.parametrize("team", ["session-1234abcd", "crew"])
def test_a_teammate_in_a_pane_is_a_call_of_the_leads_session(rig, team):
    spawn_teammate(rig.session("1234abcd-lead"), team)
    pane = rig.session("the-pane-itself").main(teamName=team, agentName="builder")
    pane.hear("<teammate-message>Build.")
    pane.respond(usage(), "end_turn")
    rig.fire(pane.session.event("Stop"))
    rig.session("1234abcd-lead").path.unlink()
    rig.run("backfill")
    assert [picked(each, "session", "total_tokens", "subagent_type", "description") for each in rig.lines()] == [
        ("1234abcd-lead", REQUEST, "Plan", "build")
    ]
    assert rig.main_lines() == []


def test_flat_subagents_are_calls_and_warm_ups_are_not(rig):
    session = rig.session()
    for name, task in {"real": "Find it.", "warm": "Warmup", "answer": None, "acompact-1": "Summarise."}.items():
        agent = session.start(name, None, task=task)
        agent.finish(usage())
        agent.path.with_suffix(".meta.json").unlink()
        agent.path.rename(session.path.with_name(agent.path.name))
    rig.run("backfill")
    assert logged(rig) == [("s", "real", REQUEST)]


def test_inline_subagents_are_told_apart_by_their_parents(rig):
    session = rig.session(prompt=None)
    main = session.main(version="1.0.98")
    main.hear("Go.")
    agents = {name: session.main(isSidechain=True) for name in ("one", "two")}
    for name, agent in agents.items():
        main.respond(
            usage(), "tool_use", tool={"name": "Task", "input": {"description": name, "prompt": f"Do {name}."}}
        )
        agent.id = name
        agent.hear(f"Do {name}.")
    agents["one"].work([usage()])
    for agent in agents.values():
        agent.respond(usage(), "end_turn")
    # A resume of those releases repeats all rows in a new session.
    session.path.with_name("t.jsonl").write_text(session.path.read_text().replace('"sessionId":"s"', '"sessionId":"t"'))
    rig.run("backfill")
    assert [picked(each, "session", "description", "requests") for each in rig.lines()] == [
        ("s", "one", 2),
        ("s", "two", 1),
    ]


@pytest.mark.parametrize("form", ["folder", "projects", "gztar", "zip"])
def test_backfill_reads_other_config_folders_and_archives(rig, form):
    rig.finished("a")
    one = rig.claude_folder.rename(rig.home / "one")
    rig.finished("b")
    other = shutil.copytree(one, rig.home / "backups/may/.claude")
    shutil.copytree(rig.claude_folder, other, dirs_exist_ok=True)
    (rig.home / "backups/projects/shop/src").mkdir(parents=True)
    rig.finished("own")
    sources = {"folder": rig.home / "backups", "projects": other / "projects"}
    source = sources.get(form) or shutil.make_archive(rig.home / "packed", form, rig.home / "backups")
    rig.run("backfill", "--from", one, "--from", source)
    assert logged(rig) == [("s", "a", REQUEST), ("s", "b", REQUEST)]


def test_a_source_with_no_session_is_an_error(rig):
    (rig.home / "empty").mkdir()
    (rig.home / "notes.txt").write_text("notes")
    assert "found no session" in rig.run("backfill", "--from", "empty", code=1).stderr
    assert "neither a folder nor" in rig.run("backfill", "--from", "notes.txt", code=1).stderr


def test_a_damaged_archive_is_named_and_gives_no_partial_count(rig):
    rig.finished()
    archive = Path(shutil.make_archive(rig.home / "packed", "gztar", rig.claude_folder))
    archive.write_bytes(archive.read_bytes()[:-8] + bytes(8))
    assert "packed.tar.gz" in rig.run("backfill", "--from", archive, code=1).stderr
    run = rig.run("backfill", "--from", archive, "--from", rig.claude_folder)
    assert ("packed.tar.gz" in run.stderr, "Logged 1 call" in run.stdout) == (True, True)


def test_a_repository_in_home_is_the_project_only_of_work_done_there(rig):
    subprocess.run(["git", "init", "-q", rig.home], env=rig.environment, check=True)
    folders = [str(rig.home), f"{rig.home}/notes"]
    for number, folder in enumerate(folders):
        rig.fire(rig.session(f"s{number}", cwd=folder).start("a", "x").finish(usage()))
    assert [each["project"] for each in rig.lines()] == folders
