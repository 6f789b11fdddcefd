"""Sessions' titles, the command that resumes one, and finding work by a few words."""

import json
import re
import shutil
import subprocess

import pytest

from rig import REQUEST, line, picked, summed, wait_until
from submetrics_made_up.session import append_rows, usage


def turn(rig, main, prompt="p", **fields):
    main.ask(prompt)
    main.finish(usage(), **fields)
    rig.fire(main.session.event("Stop"))


def title(rig, *arguments):
    return rig.json("session", "s", *arguments)["title"]


@pytest.mark.parametrize("has_daemon", [False, True])
def test_the_users_title_wins_and_a_change_after_the_last_turn_adds_no_tokens(rig, has_daemon):
    def play():
        session = rig.opened()
        main = session.main()
        turn(rig, main)
        total = rig.json("summary")["total"]
        changes = [("made", False, "made"), ("mine", True, "mine"), ("later", False, "mine")]
        for name, is_users, shown in [*changes, ("other", True, "other"), ("mine", True, "mine"), ("", True, "later")]:
            session.write_title(name, is_users=is_users)
            rig.fire(session.event("Stop"))
            assert (title(rig), rig.json("summary")["total"]) == (shown, total)
        session.write_title("later")
        rig.fire(session.event("SessionEnd"))
        rig.run("backfill")
        assert [each["total_tokens"] for each in rig.main_lines()] == [REQUEST, 0, 0, 0, 0, 0]

    if has_daemon:
        with rig.daemon():
            play()
    else:
        play()


def test_a_title_outlasts_the_cache_and_the_filters(rig):
    session = rig.opened()
    session.write_title("Fix taxes")
    main = session.main()
    main.ask("first")
    main.work([usage()], result="x" * 200_000)
    turn(rig, main)
    turn(rig, main, "second")
    rig.fire(rig.finished())
    assert {each["title"] for each in rig.main_lines()} == {"Fix taxes"}
    assert title(rig, "--scope", "subagents") == rig.json("sessions", "--skill", "x")["rows"][0]["title"] == "Fix taxes"
    assert all("Fix taxes" in rig.run(*command).stdout for command in (["sessions"], ["session", "s"]))
    assert "title" not in rig.lines()[0]


def test_backfill_gives_an_older_log_its_titles_once_and_an_older_copy_undoes_nothing(rig):
    session = rig.opened()
    session.write_title("first")
    main = session.main()
    for prompt in "pq":
        turn(rig, main, prompt)
    rig.write(*({**each, "title": None} for each in rig.main_lines()), log=rig.home / "old.main.jsonl")
    assert "a title" in rig.run("backfill", "-f", "old.jsonl").stdout
    assert "a title" not in rig.run("backfill", "-f", "old.jsonl").stdout
    assert title(rig, "-f", "old.jsonl") == "first"
    shutil.copytree(rig.claude_folder / "projects", rig.home / "copy/projects")
    session.write_title("second")
    rig.run("backfill")
    rig.run("backfill", "--from", "copy")
    assert (title(rig), summed(rig.main_lines())) == ("second", 2 * REQUEST)


@pytest.mark.parametrize("name", ["my first prompt (Branch)", "my first prompt (Branch 12)", "my first prompt (Fork)"])
def test_a_name_that_repeats_a_prompt_is_not_logged(rig, name):
    session = rig.opened()
    session.write_title(name, is_users=True)
    turn(rig, session.main())
    assert "first prompt" not in json.dumps(rig.main_lines())


def test_an_old_summary_is_a_title_only_for_the_session_that_it_covers(rig):
    session = rig.opened()
    main = session.main()
    append_rows(session.path, {"type": "summary", "summary": "Another's", "leafUuid": "elsewhere"})
    turn(rig, main)
    assert title(rig) is None
    append_rows(session.path, {"type": "summary", "summary": "Its own", "leafUuid": main.last_row})
    rig.fire(session.event("Stop"))
    assert title(rig) == "Its own"


def test_an_export_has_a_title_only_when_told_and_the_latest_of_several_counts(rig):
    session = rig.opened()
    session.write_title("secret plan")
    turn(rig, session.main())
    assert "secret" not in rig.run("export").stdout + rig.run("export", "--keep", "description").stdout
    (rig.home / "a.jsonl").write_text(rig.run("export", "--keep", "title").stdout)
    assert title(rig, "-f", "a.jsonl") == "secret plan"
    session.write_title("new plan")
    rig.fire(session.event("Stop"))
    (rig.home / "b.jsonl").write_text(rig.run("export", "--no-redact").stdout)
    assert title(rig, "-f", "a.jsonl", "-f", "b.jsonl") == title(rig, "-f", "b.jsonl", "-f", "a.jsonl") == "new plan"


def test_with_no_title_it_shows_the_branch_and_the_most_expensive_skill(rig):
    skills = [("plan", 1), ("plan", 1), ("ship", 3), (None, 9)]
    rig.write(*(line(f"a{n}", 1000 * size, skill=skill, branch="fix") for n, (skill, size) in enumerate(skills)))
    assert all("fix · ship" in rig.run(*command).stdout for command in (["sessions"], ["session", "s"]))
    assert title(rig) is None


def test_top_shows_the_title_or_what_stands_in_for_it(rig):
    session = rig.opened()
    session.branch = "fix"
    with rig.daemon():
        rig.spend(session.start("a", "[ship] lead"), 1)
        assert "fix · ship" in rig.run("top", "--once").stdout
        session.write_title("Fix \x1b[31mtaxes")
        wait_until(lambda: "Fix  [31mtaxes" in rig.run("top", "--once").stdout)
        assert picked(rig.json("top", "--once")["sessions"][0], "title", "resume")[1] == "claude --resume s"


def test_a_title_stays_text(rig):
    rig.write(line("main-1", kind="main", title="=1+1 \x1b[2J[bold]x"))
    assert "=1+1  [2J[bold]x" in rig.run("sessions").stdout
    assert rig.run("session", "s").stdout.startswith("=1+1  [2J[bold]x")
    assert ",'=1+1  [2J[bold]x," in rig.run("sessions", "--format", "csv").stdout


def test_the_resume_command_starts_where_the_session_began_and_runs_nothing_else(rig):
    (folder := rig.home / ("it's $(touch x) " + "long " * 20)).mkdir()
    first = line("main-1", kind="main", session="s; touch x", cwd=str(folder))
    rig.write(first, first | {"agent_id": "main-2", "ts": "2026-02-08T12:00:00Z", "cwd": "/later"})
    [command] = re.findall(r"cd .*", rig.run("session", "last", "--since", "2026-02-08").stdout)
    run = subprocess.run(["sh", "-c", f'claude() {{ pwd; echo "$2"; }}; {command}'], capture_output=True, check=True)
    assert run.stdout.decode().splitlines() == [str(folder), "s; touch x"]


@pytest.mark.parametrize(
    ("session", "cwd", "command"),
    [
        ("--help", "/a", None),
        ("s\nls", "/a", None),
        ("s", "/a\nls", "claude --resume s"),
        ("s", "-", "claude --resume s"),
    ],
)
def test_what_cannot_be_printed_safely_is_left_out_of_the_command(rig, session, cwd, command):
    rig.write(line(session=session, cwd=cwd))
    assert rig.json("sessions")["rows"][0]["resume"] == command


def test_search_finds_calls_and_whole_sessions(rig):
    rig.write(
        line("a1111111f", description="Read the CAFÉ menu", branch="fix/tax"),
        line("a2222222f", description="100% done", skill="plan"),
        line("main-33333333f", kind="main", session="beef0000-1", title="Add coupons"),
        line("a4444444f", session="beef0000-1", subagent_type="Explore"),
    )
    found = {
        "menu cafe\u0301": "1",
        "tax read": "1",
        "%": "2",
        "PLAN": "2",
        "coupons": "34",
        "coupons explore": "4",
        "beef": "34",
        "33333333": "3",
        "main-33333333f": "3",
        "a222": "2",
        " ": "1234",
        **dict.fromkeys(["a2", "main", "_", "menu plan", "\udcff"], ""),
    }
    for text, wanted in found.items():
        rows = rig.json("log", "--search", text)["rows"]
        assert (text, "".join(sorted(row["agent_id"][-2] for row in rows))) == (text, wanted)
    assert [picked(row, "session", "cost_usd") for row in rig.json("sessions", "--search", "menu")["rows"]] == [
        ("s", 2)
    ]
    assert rig.json("sessions", "--search", "menu", "--skill", "review")["total"]["cost_usd"] == 1
    assert "branch or id matches 'gone'" in rig.run("sessions", "--search", "gone").stdout


def test_a_late_title_is_no_new_work(rig):
    session = rig.opened()
    turn(rig, session.main())
    before = rig.json("log"), rig.json("why")
    session.write_title("late")
    assert "the log has all work" in rig.run_process("doctor", code=1).stdout
    rig.fire(session.event("Stop"))
    assert (rig.json("log"), rig.json("why")) == before
