"""Two logs side by side, and the exit code that CI goes by."""

import os
import subprocess

import pytest

from rig import PROGRAM, line, picked


def runs(dollars, count=5, skill="review", ts="2026-02-07T12:00:00Z", first=0, **fields):
    for number in range(first, first + count):
        output = int(dollars * 50_000) + number
        causes = {"opus 0": {"output": [0, 0, 0, 0, output]}}
        yield line(f"{skill}{number}", output, skill=skill, prompt_id=str(number), causes=causes, ts=ts, **fields)


def with_main(count):
    subagents = [each | {"session": each["prompt_id"]} for each in runs(1, accuracy="lower_bound")]
    return [*subagents, *(each | {"agent_id": "main", "kind": "main"} for each in subagents[:count])]


def compare(rig, before, after, *arguments, code=0):
    logs = rig.write(*before, log=rig.home / "before.jsonl"), rig.write(*after, log=rig.home / "after" / "1.jsonl")
    return rig.run("compare", logs[0], logs[1].parent, *arguments, code=code).stdout


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        pytest.param([*runs(1)], [*runs(1.5)], 1, id="over the limit"),
        pytest.param([*runs(1)], [*runs(1.1)], 0, id="under the limit"),
        pytest.param([*runs(1)], [*runs(0.5)], 0, id="cheaper"),
        pytest.param([*runs(1)], [*runs(1), *runs(9, skill="new")], 0, id="a new skill"),
        pytest.param([*runs(1), *runs(1, skill="lost")], [*runs(1)], 3, id="a lost skill"),
        pytest.param([*runs(1), *runs(1, skill="lost")], [*runs(2)], 1, id="failing comes first"),
        pytest.param([*runs(1)], [*runs(9, count=4)], 3, id="too few runs"),
        pytest.param([*runs(1)], [*runs(0.1, status="failed")], 1, id="no finished run"),
        pytest.param(
            [*runs(1, 10)], [*runs(1, 2), *runs(1, 8, first=2, status="interrupted")], 1, id="most unfinished"
        ),
        pytest.param([*runs(1, 10)], [*runs(1, 6), *runs(9, 4, first=6)], 1, id="an expensive tail"),
        pytest.param([*runs(1)], [*runs(1, 4), *runs(9, 1, first=4)], 3, id="over the limit, and not clear"),
        pytest.param([*runs(1)], [*runs(0.5, 3), *runs(2, 2, first=3)], 0, id="under the limit, and not clear"),
        pytest.param([*runs(1)], [*runs(1.19)], 0, id="just under the limit"),
        pytest.param([*runs(1)], [*runs(1.21)], 1, id="just over the limit"),
        pytest.param([*runs(1)], [*runs(0.5, accuracy="lower_bound")], 3, id="new lower bounds"),
        pytest.param([*runs(1)], [*runs(2, accuracy="lower_bound")], 1, id="dearer by what is known"),
        pytest.param([*runs(1, accuracy="lower_bound")], [*runs(1, accuracy="lower_bound")], 0, id="both lower bounds"),
        pytest.param([*runs(1)], [*runs(1, 4), *runs(1, 1, first=4, model_id="mystery")], 3, id="one run unpriced"),
        pytest.param([*runs(1)], [*runs(1, model_id="mystery")], 3, id="no price"),
        pytest.param([*runs(1, skill="m", kind="main"), *runs(1)], [*runs(9, skill="m"), *runs(1)], 3, id="lost main"),
        pytest.param([*runs(1)], [*runs(1), *runs(1, skill="new", status="failed")], 1, id="a new skill that fails"),
        pytest.param([*runs(1)], [*runs(1), *runs(1, skill="new", model_id="mystery")], 3, id="a new one, unpriced"),
        pytest.param(with_main(5), with_main(1), 3, id="most main lines are missing"),
        pytest.param([], [], 3, id="nothing"),
    ],
)
def test_the_exit_code(rig, before, after, code):
    assert {0: "Passed", 1: "Failed", 3: "Not judged"}[code] in compare(
        rig, before, after, "--fail-over", "20%", code=code
    )


def test_an_unclear_rise_says_how_many_more_runs_settle_it(rig):
    def noisy(copies):
        return [each for n in range(copies) for each in (*runs(1, 4, first=5 * n), *runs(9, 1, first=5 * n + 4))]

    said = compare(rig, runs(1), noisy(1), "--fail-over", "20%", code=3)
    [row] = rig.json("compare", "before.jsonl", "after")["rows"]
    assert f"About {row['runs_needed']} more runs on each side" in " ".join(said.split())
    copies = 2 + row["runs_needed"] // 5
    compare(rig, runs(1, 5 * copies), noisy(copies), "--fail-over", "20%", code=1)


def test_a_skill_whose_tag_is_redacted_still_fails_the_gate(rig):
    for name, dollars in (("old", 1), ("new", 9)):
        rig.write(*runs(1), *runs(dollars, skill="code review", attributed_by="tag"))
        (rig.home / name).write_text(rig.run("export").stdout)
    assert "Failed: (redacted tags)" in rig.run("compare", "old", "new", "--fail-over", "20%", code=1).stdout


def test_a_mistake_is_2(rig):
    log = rig.write(*runs(1))
    assert "does not exist" in rig.run("compare", log, "missing.jsonl", code=2).stderr
    assert "such as 20%" in rig.run("compare", log, log, "--fail-over", "0.2", code=2).stderr
    rig.configure("not toml")
    assert "config.toml" in rig.run("compare", log, log, "--fail-over", "20%", code=2).stderr


def test_without_a_limit_it_only_reports(rig):
    compare(rig, [*runs(1), *runs(1, skill="other")], runs(1.5))
    [row] = rig.json("compare", "before.jsonl", "after", "--skill", "review")["rows"]
    assert picked(row, "runs_before", "runs_after", "change", "verdict") == (
        5,
        5,
        pytest.approx(0.5, abs=0.001),
        "dearer",
    )
    assert [each["cause"] for each in row["causes"]] == ["output"]


def test_a_change_of_price_is_no_change_of_the_skill(rig):
    """Opus 4.6 had a surcharge for long prompts until March 2026."""
    long = {"model_id": "claude-opus-4-6", "used": {"prompt_over": 200_000}}
    compare(rig, runs(1, **long), runs(1, ts="2026-06-01T12:00:00Z", **long))
    assert rig.json("-f", "before.jsonl")["total"]["cost_usd"] > rig.json("-f", "after")["total"]["cost_usd"]
    assert rig.json("compare", "before.jsonl", "after")["rows"][0]["change"] == 0


def test_markdown_keeps_a_name_as_text(rig):
    name = "a|b<i>@team"
    table = compare(rig, runs(1, skill=name), runs(2, skill=name), "--format", "markdown").splitlines()
    assert table[2].startswith("| a\\|b\\<i\\>@\u200bteam | 5 → 5 | \\$1.00 | \\$2.00 | +100%")


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_it_still_fails_when_nobody_reads_its_output(rig, form):
    compare(rig, runs(1), runs(2))
    gone, output = os.pipe()
    os.close(gone)
    command = [PROGRAM, "compare", "before.jsonl", "after", "--fail-over", "20%", "--format", form]
    run = subprocess.run(command, env=rig.environment, cwd=rig.home, stdout=output, stderr=subprocess.PIPE, check=False)
    os.close(output)
    assert (run.returncode, run.stderr) == (1, b"")
