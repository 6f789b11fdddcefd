"""Each request belongs to its own day, branch, project and pull request."""

import subprocess
import unicodedata
from pathlib import Path

import pytest

from rig import NOON, REQUEST, line, need
from submetrics_made_up.session import append_rows, usage


def turn(main, prompt, requests=1):
    main.ask(prompt)
    main.work([usage()] * (requests - 1))
    main.finish(usage())


def requests_by(rig, key, *arguments, **options):
    return {name: tokens / REQUEST for name, tokens in rig.tokens_by(key, *arguments, **options).items()}


@pytest.mark.parametrize(("zone", "hours"), [("UTC", 12), ("Asia/Tokyo", 3)])
@pytest.mark.parametrize("is_main", [False, True])
def test_work_that_crosses_midnight_counts_on_both_days(rig, is_main, zone, hours):
    rig.environment["TZ"] = zone
    session = rig.session(now=NOON - 86_400 + hours * 3600 - 200)
    agent = session.main() if is_main else session.start("a", "x", task=None)
    agent.hear("Go.")
    agent.work([usage()] * 3, seconds=60)
    agent.finish(usage(), seconds=60)
    rig.fire(session.event("Stop") if is_main else agent.stop_event())
    rig.run("backfill")
    assert [count for _, count in sorted(requests_by(rig, "day").items())] == [3, 1]
    assert rig.json()["total"]["calls"] == (not is_main)


def test_the_rest_of_a_turn_in_a_worktree_is_its_branchs(rig):
    (rig.home / "shop/.git").mkdir(parents=True)
    main = rig.session(now=NOON, branch="main", cwd=str(rig.home / "shop")).main()
    main.ask("p1")
    main.work([usage()], tool={"name": "EnterWorktree"})
    there = {"gitBranch": "login", "cwd": f"{rig.home}/shop/.claude/worktrees/login"}
    main.work([usage()], **there)
    main.finish(usage(), **there)
    rig.run("backfill")
    assert requests_by(rig, "branch") == {"main": 1, "login": 2}
    assert requests_by(rig, "project", "--branch", "login") == {str(rig.home / "shop"): 2}


@pytest.mark.parametrize("folder", ["figures", "data/raw", ".worktrees/1", ".claude/worktrees/login/src"])
@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_with_no_git_is_one_project(rig, folder, exists):
    thesis = rig.home / "thesis"
    if exists:
        (thesis / folder).mkdir(parents=True)
    turn(main := rig.session(now=NOON, cwd=str(thesis)).main(), "p1")
    main.ask("p2", cwd=str(thesis / folder))
    main.finish(usage(), cwd=str(thesis / folder))
    rig.run("backfill")
    assert requests_by(rig, "project") == {str(thesis): 2}


def test_checkouts_that_are_gone_are_their_repositorys(rig):
    for number, cwd in enumerate(("/gone/shop", "/gone/shop/.worktrees/1", "/gone/shop/apps/web")):
        turn(rig.session(f"s{number}", now=NOON, cwd=cwd, branch="fix").main(), "p1")
    for folder in (rig.claude_folder / "projects").iterdir():
        folder.rename(folder.with_name(folder.name.replace(".", "-")))
    rig.run("backfill")
    assert requests_by(rig, "project") == {"/gone/shop": 3}


def test_the_worktrees_of_a_bare_repository_are_one_project(rig):
    need("git")
    script = """git init -qb main seed
        git -C seed -c user.name=t -c user.email=t@example.com commit -qm a --allow-empty
        git clone -q --bare seed shop/.bare && cd shop && echo gitdir: ./.bare > .git
        git worktree add -q main && git worktree add -q fix"""
    subprocess.run(script, shell=True, cwd=rig.home, env=rig.environment, check=True)
    for name in ("main", "fix"):
        turn(rig.session(name, now=NOON, cwd=str(rig.home / "shop" / name)).main(), "p1")
    rig.run("backfill")
    assert requests_by(rig, "project") == {str(rig.home / "shop"): 2}


def open_pull_request(main, prompt, number, command=None):
    main.ask(prompt)
    main.work([usage()], tool={"input": {"command": command}})
    append_rows(main.path, {"type": "pr-link", "prNumber": number, "prRepository": "acme/shop"})
    main.finish(usage())


@pytest.mark.parametrize(
    ("branch", "wanted"),
    [
        ("login", {"acme/shop#7": 7, "acme/shop#8": 2, None: 1}),
        *((trunk, {"acme/shop#7": 2, "acme/shop#8": 2, None: 6}) for trunk in ("main", "master", "develop", "HEAD")),
    ],
)
def test_a_branchs_first_pull_request_gets_its_work_until_the_next(rig, branch, wanted):
    def main(name, hour, **place):
        return rig.session(name, now=NOON + hour * 3600, branch=branch, **place).main()

    turn(main("before", 0), "p1", 3)
    open_pull_request(main("first", 1), "p1", 7)
    turn(between := main("between", 2), "p1")
    between.session.start("a", "x").finish(usage(), gitBranch=branch)
    open_pull_request(main("second", 3), "p1", 8)
    turn(main("elsewhere", 2, cwd="/home/demo/blog"), "p1")
    rig.run("backfill")
    assert requests_by(rig, "pr") == wanted
    for name in ("7", "#7", "acme/shop#7"):
        assert requests_by(rig, "pr", "--pr", name) == {"acme/shop#7": wanted["acme/shop#7"]}
    assert summed_by_log(rig, "--pr", "7") == wanted["acme/shop#7"] * REQUEST


def summed_by_log(rig, *arguments):
    return sum(call["total_tokens"] for call in rig.json("log", *arguments)["rows"])


def test_a_pull_request_is_on_the_branch_of_the_turn_after_it(rig):
    turn(rig.session("other", now=NOON - 600, branch="old").main(), "p1")
    session = rig.session(now=NOON, branch="old")
    open_pull_request(main := session.main(), "p1", 7)
    session.branch = "new"
    turn(main, "p2")
    turn(rig.session("later", now=NOON + 600, branch="new").main(), "p1", 4)
    rig.run("backfill")
    assert requests_by(rig, "pr") == {"acme/shop#7": 7, None: 1}


@pytest.mark.parametrize(
    ("command", "opens_another", "wanted"),
    [
        (None, True, {"acme/shop#7": 3, "acme/shop#8": 6}),
        ("git push && gh pr create --title 'Fix the checkout'", False, {"acme/shop#7": 3, None: 4}),
        ("git switch -c signup && gh pr create", False, {"acme/shop#7": 6, None: 1}),
    ],
)
def test_a_pull_request_does_not_follow_its_session_to_the_next_task(rig, command, opens_another, wanted):
    session = rig.session(now=NOON, branch="login")
    turn(main := session.main(), "p1")
    open_pull_request(main, "p2", 7, command)
    session.branch = "signup"
    turn(main, "p3", 4)
    if opens_another:
        open_pull_request(main, "p4", 8)
    rig.run("backfill")
    assert requests_by(rig, "pr") == wanted


def test_a_link_that_is_written_after_its_turn_was_logged_counts_and_is_exported(rig):
    session = rig.session(now=NOON, branch="login")
    turn(main := session.main(), "p1")
    turn(main, "p2")
    rig.fire(session.event("Stop"))
    append_rows(main.path, {"type": "pr-link", "prNumber": 7, "prRepository": "acme/shop"})
    rig.fire(session.event("Stop"))
    (shared := rig.home / "shared.jsonl").write_text(rig.run("export", "--keep", "pr").stdout)
    assert requests_by(rig, "pr") == requests_by(rig, "pr", "-f", shared) == {"acme/shop#7": 2}


@pytest.mark.parametrize(("tool", "wanted"), [("EnterWorktree", {"main": 1, "login": 2}), ("Bash", {"main": 3})])
def test_a_subagent_changes_branch_only_by_entering_a_worktree(rig, tool, wanted):
    agent = rig.session(now=NOON, branch="main").start("a", "x")
    agent.work([usage()], tool={"name": tool})
    agent.work([usage()], gitBranch="login")
    rig.fire(agent.finish(usage(), gitBranch="login"))
    assert requests_by(rig, "branch") == wanted
    assert len(rig.json("log")["rows"]) == 1


@pytest.mark.parametrize("timestamp", ["2026-02-07T21:30:00.000+09:30", "2026-02-07T04:00:00-0800"])
def test_a_timestamp_may_have_an_offset(rig, timestamp):
    rig.fire(rig.session(now=NOON - 10**8).start("a", "x").finish(usage(), timestamp=timestamp))
    assert rig.lines()[-1]["ts"] == "2026-02-07T12:00:00Z"


def test_names_that_differ_only_in_normalisation_are_one(rig):
    names = [unicodedata.normalize(form, "café") for form in ("NFC", "NFD")]
    rig.write(*(line(name, 1, project=f"/p/{name}", skill=name, branch=name) for name in names))
    for key in ("project", "skill", "branch"):
        for name in names:
            assert list(rig.tokens_by(key, f"--{key}", name).values()) == [2]


def test_project_follows_a_symlink(rig):
    (shop := rig.home / "shop").mkdir()
    Path(rig.home / "link").symlink_to(shop)
    rig.write(line("a", 1, project=str(shop)), line("b"))
    assert rig.tokens_by("project", "--project", rig.home / "link") == {str(shop): 1}
