"""A skill is judged by its whole run."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from rig import line, need, picked
from submetrics_made_up.session import usage


def runs(version, day, main=None, subagent=None, count=6, context=20_000, **fields):
    """Each costs so many dollars, and a little more than the one before."""
    for number in range(count):
        run = {
            "skill_version": version,
            "prompt_id": f"{day}-{number}",
            "ts": f"2026-02-{day:02}T12:{number:02}:00Z",
            **fields,
        }
        if main is not None:
            used = {"cache_read_tokens": context * 10}
            yield line(
                f"m{day}{number}",
                int(main * 50_000) + number,
                used=used,
                kind="main",
                requests=10,
                start_context_tokens=context,
                **run,
            )
        if subagent is not None:
            yield line(f"a{day}{number}", int(subagent * 50_000) + number, **run)


def write(rig, *versions):
    lines = [each for version in versions for each in version]
    rig.write(*(each for each in lines if "kind" not in each))
    rig.write(*(each for each in lines if "kind" in each), log=Path(rig.places.main.log))


def rows(rig, *arguments):
    return rig.json("skill", "review", *arguments)["rows"]


def said(rig):
    return " ".join(rig.run("skill", "review").stdout.split())


def test_work_that_moves_into_the_main_conversation_is_no_saving(rig):
    write(rig, runs("old", 1, 0.46, 1), runs("new", 2, 2.06, 0.4))
    old, new = rows(rig)
    assert picked(new, "change", "verdict", "compared") == (pytest.approx(0.667, abs=0.001), "dearer", "all")
    assert new["change_low"] < new["change"] < new["change_high"] < new["change_low"] + 0.01
    assert picked(old, "median_cost_usd", "median_main_cost_usd", "median_subagents_cost_usd") == pytest.approx(
        (1.5, 0.5, 1), abs=0.001
    )
    assert picked(rows(rig, "--scope", "subagents")[1], "change", "verdict") == (
        pytest.approx(-0.6, abs=0.001),
        "cheaper",
    )
    assert max(map(len, rig.run("skill", "review").stdout.splitlines())) <= 80


def test_a_skill_with_no_subagents_has_runs_and_versions(rig):
    write(rig, runs("old", 1, 2), runs("new", 2, 1))
    assert [picked(row, "runs", "calls", "verdict") for row in rows(rig)] == [(6, 0, None), (6, 0, "cheaper")]


def test_a_version_without_main_lines_is_compared_on_subagents_alone(rig):
    write(rig, runs("old", 1, None, 1), runs("new", 2, 5, 0.5))
    assert picked(rows(rig)[1], "change", "compared") == (pytest.approx(-0.5, abs=0.001), "subagents")
    assert "compared on subagents alone" in said(rig)


@pytest.mark.parametrize(
    ("main", "context", "verdict"),
    [
        (1, 150_000, "other context"),
        (2, 150_000, "dearer"),
        (0.5, 150_000, "cheaper"),
        (1, 2000, "other context"),
        (1.05, 150_000, "other context"),
        (1.08, 150_000, "dearer"),
    ],
)
def test_a_change_that_the_context_explains_gets_no_verdict(rig, main, context, verdict):
    write(rig, runs("old", 1, 1), runs("new", 2, main, context=context))
    assert picked(rows(rig)[1], "median_context_tokens", "verdict") == (context, verdict)


def test_runs_that_broke_off_raise_the_cost_per_run_however_cheap(rig):
    write(rig, runs("old", 1, 1, count=20), runs("new", 2, 1, count=20), runs("new", 3, 0.5, count=20, status="failed"))
    report = rig.json("skill", "review")
    assert [picked(row, "runs", "finished_runs", "cost_per_run_usd", "median_cost_usd") for row in report["rows"]] == [
        pytest.approx((20, 20, 1.04, 1.04), abs=0.001),
        pytest.approx((40, 20, 1.58, 1.04), abs=0.001),
    ]
    assert (report["rows"][1]["verdict"], report["cost_per_run_usd"]) == ("dearer", pytest.approx(1.31, abs=0.001))
    assert "A run costs $1.58 in its latest version, and $1.31 over all" in said(rig)


@pytest.mark.parametrize(
    ("turns", "calls", "is_finished"),
    [("cc", "ccf", True), ("fc", "cf", True), ("ci", "c", False), ("c", "cfi", False), ("", "i", False)],
)
def test_a_run_is_finished_unless_its_last_turn_or_most_of_its_calls_broke_off(rig, turns, calls, is_finished):
    statuses = {"c": "completed", "f": "failed", "i": "interrupted"}
    kinds = [*(("main", each) for each in turns), *(("subagent", each) for each in calls)]
    rig.write(
        *(line(f"{n}", kind=kind, status=statuses[s], prompt_id="p", started_ms=n) for n, (kind, s) in enumerate(kinds))
    )
    assert rig.json("skill", "review")["finished_runs"] == is_finished


def work(agent_id, skill, second, **fields):
    by = {"attributed_by": "claude-code", "prompt_id": "p", "started_ms": second * 1000}
    return line(agent_id, skill=skill, **by | fields) | {"skill": None}


def test_a_run_includes_the_skills_that_it_calls_and_a_summary_counts_them_once(rig):
    rig.write(
        work("before", None, 1, kind="main"),
        work("own", "review", 2, kind="main"),
        work("called", "lint", 3, kind="main"),
        work("its-subagent", "lint", 4),
        work("next-prompt", "lint", 5, kind="main", prompt_id="q"),
    )
    report = rig.json("skill", "review")
    assert (report["cost_per_run_usd"], picked(report["called_skills"][0], "skill", "cost_usd")) == (3, ("lint", 2))
    assert "includes the skills that it calls: lint $2.00" in said(rig)
    assert [run["cost_usd"] for run in rig.json("skill", "lint")["runs"]] == [2, 1]
    assert {row["key"]: row["cost_usd"] for row in rig.json()["rows"]} == {"lint": 3, "review": 1, None: 1}

    (rig.home / "shared.jsonl").write_text(rig.run("export", "--skill", "review").stdout)
    assert rig.jq("map(.agent_id)", rig.home / "shared.jsonl") == ["own", "called", "its-subagent"]
    [row] = rig.json("compare", rig.log, "shared.jsonl", "--skill", "review")["rows"]
    assert picked(row, "cost_per_run_before_usd", "cost_per_run_after_usd") == (3, 3)


def test_a_run_never_has_the_later_work_of_its_caller(rig):
    rig.write(work("caller", "ship", 1, kind="main"), work("own", "review", 2, kind="main"), work("back", "ship", 3))
    assert [rig.json("skill", name)["cost_per_run_usd"] for name in ("review", "ship")] == [1, 3]


def test_a_skill_that_is_known_by_its_tag_has_only_its_subagents_and_theirs(rig):
    rig.write(
        work("own", "review", 1, attributed_by="tag"),
        work("child", "lint", 2, attributed_by="tag", parent_agent_id="own"),
        work("beside", "commit", 3, attributed_by="tag"),
        work("turn", None, 4, kind="main"),
    )
    assert sorted(call["agent_id"] for call in rig.json("skill", "review")["calls"]) == ["child", "own"]


def test_versions_that_start_within_a_second_are_in_their_order(rig):
    first, second = (line(v, skill_version=v, prompt_id=v, started_ms=ms) for v, ms in (("z", 1200), ("a", 1700)))
    rig.write(second, first)
    assert [row["version"] for row in rows(rig)] == ["z", "a"]


def test_it_says_how_many_more_runs_are_needed(rig):
    write(rig, runs("old", 1, 1, count=4), runs("new", 2, 1, count=2))
    assert rows(rig)[1]["runs_needed"] == 4
    assert "3 more of the later version and 1 more of the earlier one" in said(rig)


def test_an_agents_file_splits_versions_only_where_both_runs_have_it(rig):
    setups = {1: None, 2: "s1+a1", 3: "s1", 4: "s1+a2", 5: "s1+a1"}
    write(rig, *(runs("v", day, None, 1, 1, skill_setup=setup, subagent_type="scout") for day, setup in setups.items()))
    assert [picked(row, "version", "runs", "in_use", "models") for row in rows(rig)] == [
        ("v", 4, True, "opus"),
        ("v", 1, False, "opus"),
    ]


def test_per_session_takes_a_sessions_runs_as_one(rig):
    write(rig, runs("v", 1, 1, count=2))
    assert [rows(rig, "--per", per)[0]["runs"] for per in ("prompt", "session")] == [2, 1]


@pytest.fixture
def folder(rig):
    folder = rig.claude_folder / "skills/review"
    folder.mkdir(parents=True)
    return folder


def save(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    for each in (path, path.parent):
        os.utime(each, (0, time.time() - 60))


def test_scripts_and_agent_files_change_the_setup_but_not_the_version(rig, folder):
    agent = rig.claude_folder / "agents/any-name.md"
    edits = [
        (agent, "---\nname: scout\nmodel: opus\n---"),
        (agent, "---\nname: scout\nmodel: haiku\n---"),
        (folder / "check.py", "1"),
        (folder / "report.json", "{}"),
    ]
    save(folder / "SKILL.md", "Look.")
    for number, edit in enumerate(edits):
        save(*edit)
        rig.fire(rig.session().start(f"a{number}", "[review] x", agentType="scout").finish(usage()))
    setups = [each["skill_setup"] for each in rig.lines()]
    assert (len({each["skill_version"] for each in rig.lines()}), len(set(setups)), setups[2]) == (1, 3, setups[3])


@pytest.mark.parametrize(
    ("loaded", "is_found"), [("Look at src, on fix.\nBe kind.\n", True), ("Look at src, on fix.\nBe rude.", False)]
)
def test_backfill_takes_a_replaced_version_from_git(rig, folder, loaded, is_found):
    def commit(text):
        save(folder / "SKILL.md", f"---\nname: review\n---\n\n{text}\n")
        script = "git init -q . && git add . && git -c user.name=t -c user.email=t@example.com commit -qm edit"
        subprocess.run(script, shell=True, cwd=folder.parent, env=rig.environment, check=True)

    need("git")
    save(folder / "more/notes.md", "Notes.")
    commit("Look at $ARGUMENTS, on !`git branch`.\nBe kind.")
    rig.fire(rig.session("live").start("a", "[review] x").finish(usage()))
    main = rig.session(now=time.time() - 30).main()
    main.ask("p1", "/review src")
    main.load_skill(folder, loaded)
    main.finish(usage(), attributionSkill="review")
    commit("Look harder.")
    rig.run("backfill")
    assert [each["skill_version"] for each in rig.main_lines()] == [
        rig.lines()[0]["skill_version"] if is_found else None
    ]
    assert ("no commit in git matches" in said(rig)) != is_found


@pytest.mark.parametrize(
    ("tag", "skill"), [("Review", "review"), ("1/3", "review"), ("step 2", "review"), ("commit", "commit")]
)
def test_a_tag_that_names_no_other_skill_stays_with_the_active_one(rig, tag, skill):
    rig.fire(rig.session().start("a", f"[{tag}] x").finish(usage(), attributionSkill="review"))
    assert picked(rig.lines()[0], "skill", "attributed_skill") == (tag, skill)


@pytest.mark.parametrize("scope", ["all", "subagents"])
def test_runs_that_a_budget_cut_short_are_no_saving(rig, scope):
    lines = []
    for run in range(10):
        same = {"session": f"s{run}", "prompt_id": "p", "ts": f"2026-02-{run + 10}T12:00:00Z"}
        denied = {"denied_calls": 2, "over_budget": True} if run >= 5 else {}
        lines.append(line("main-1", 100, kind="main", skill=None, **same, **denied))
        lines += [line(f"a{n}", skill_version="ab"[run >= 5], **same) for n in range(2 if denied else 4)]
    rig.write(*lines)
    later = rig.json("skill", "review", "--scope", scope)["rows"][1]
    assert (later["verdict"], later["change"], later["denied_calls"]) == ("no finished run", None, 10)
    assert "A budget cut 5 runs short and denied 10 calls" in " ".join(rig.run("skill", "review").stdout.split())

    shared = rig.home / "shared.jsonl"  # without the main lines, which hold the denials
    shared.write_text(rig.run("export", "--redact", "--skill", "review", "--scope", scope).stdout)
    later = rig.json("skill", "review", "-f", str(shared))["rows"][1]
    assert (later["verdict"], later["runs_over_budget"]) == ("no finished run", 5)
