"""What the reports say."""

import csv
import io
import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from rich.cells import cell_len

from rig import PROGRAM, line, picked

COMMANDS = ["summary", "summary --by project", "log", "sessions", "session last", "skill review"]
HOSTILE = "=1+1 [bold red]x[/] \x1b[2J\x9b\u202e :smile: " + "日本語 long " * 30


def keys(rig, *arguments, **options):
    return {row["key"]: row["calls"] for row in rig.json("summary", *arguments, **options)["rows"]}


def test_the_summary_has_the_right_figures(rig):
    cached = {"input_tokens": 250_000, "cache_read_tokens": 5_000_000, "cache_write_tokens": 1_000_000}  # $1, $1, $5
    rig.write(
        *(line(f"a{n}", n * 50_000) for n in range(1, 21)), line("b", 0, used=cached, skill=None, status="failed")
    )
    review, none = rig.json("summary")["rows"]
    assert picked(review, "calls", "cost_usd", "median_cost_usd", "p95_cost_usd", "share") == pytest.approx(
        (20, 210, 10.5, 19, 210 / 217)
    )
    assert picked(none, "key", "cost_usd", "cache_hit_rate", "failures") == (None, pytest.approx(7), 0.8, 1)
    assert rig.run().stdout == rig.run("summary", "--by", "skill").stdout == rig.run("--by", "skill").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_table_json_csv_and_jq_agree(rig, command):
    rig.write(line("a", 11_111), line("b", 222_222, parent_agent_id="a"), line("a", 3333, part=2))
    total = rig.json(*command.split())["total"]
    rows = list(csv.DictReader(io.StringIO(rig.run(*command.split(), "--format", "csv").stdout)))
    assert sum(int(row["total_tokens"]) for row in rows) == total["total_tokens"] == rig.jq("map(.total_tokens) | add")
    assert sum(float(row["cost_usd"]) for row in rows) == pytest.approx(total["cost_usd"]) == 4.73332
    table = rig.run(*command.split()).stdout
    assert ("$4.44" if command == "log" else "$4.73") in table
    assert table.count("list prices") == 1


def test_a_total_with_a_lower_bound_is_marked(rig):
    rig.write(line("a"), line("b", accuracy="lower_bound", skill="old"))
    table = rig.run().stdout
    assert re.findall(r"(?m)^(\w+) +\d+ +(\$\S+)", table) == [
        ("old", "$1.00*"),
        ("review", "$1.00"),
        ("Total", "$2.00*"),
    ]
    assert table.count("* Too low") == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_any_text_stays_text_within_80_columns(rig, command):
    fields = dict.fromkeys(("description", "session", "project", "model", "subagent_type", "skill_version"), HOSTILE)
    rig.write(
        line("a", 10**9, **fields, accuracy="lower_bound"), line("b", **fields, skill=HOSTILE, parent_agent_id="a")
    )
    table = rig.run(*command.split(), env={"FORCE_COLOR": "1", "NO_COLOR": "1"}).stdout
    assert max(map(cell_len, table.splitlines())) <= 80
    assert "$20,000.00*" in table or "$20,001.00*" in table
    assert "=1+1" in table or "by project" in command
    spreadsheet = rig.run(*command.split(), "--format", "csv").stdout
    assert not re.search("[\x1b\x9b\u202e]", table + spreadsheet)
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(spreadsheet)) for cell in row)


def test_days_and_dates_are_local(rig):
    rig.write(line("a", ts="2026-02-07T14:59:59Z"), line("b", ts="2026-02-07T15:00:00Z"))
    tokyo = {"env": {"TZ": "JST-9"}}
    assert keys(rig, "--by", "day", **tokyo) == {"2026-02-07": 1, "2026-02-08": 1}
    assert keys(rig, "--by", "day", "--until", "2026-02-07", **tokyo) == {"2026-02-07": 1}
    assert keys(rig, "--by", "day", "--since", "2026-02-08", **tokyo) == {"2026-02-08": 1}


def test_relative_times(rig):
    rig.write(*(line(f"a{days}", ts=(datetime.now(UTC) - timedelta(days)).isoformat()) for days in (0, 3, 8)))
    assert [keys(rig, "--since", since)["review"] for since in ("1h", "7d", "2w")] == [1, 2, 3]
    assert "not a time" in rig.run("--since", "01/02/2026", code=1).stderr


def test_filters_by_name(rig):
    inherited = line("b", skill="acme:review", project="/q/blog", model="haiku") | {"skill": None}
    rig.write(line("a", skill="acme:review"), inherited, line("c", skill="acme:lint"), line("d", skill="other:lint"))
    assert keys(rig, "--skill", "review") == {"acme:review": 2}
    assert keys(rig, "--skill", "review", "--tags-only") == {"acme:review": 1}
    assert (
        keys(rig, "--project", "blog")
        == keys(rig, "--project", "/q/blog/")
        == keys(rig, "--model", "haiku")
        == {"acme:review": 1}
    )
    assert "acme:lint, other:lint" in rig.run("skill", "lint", code=1).stderr
    assert "None of the 4 logged calls" in rig.run("--skill", "absent").stdout


def test_a_session_is_a_tree_with_rolled_up_costs(rig):
    family = [
        line("child", parent_agent_id="root"),
        line("root", duration_ms=90_000),
        line("leaf", parent_agent_id="child"),
    ]
    loop = [line("x", parent_agent_id="y"), line("y", parent_agent_id="x")]
    rig.write(*family, *loop, line("z", session="s2", ts="2026-01-01T00:00:00Z"))
    rows = rig.json("session", "last")["rows"]
    assert [picked(row, "agent_id", "depth", "rolled_up_cost_usd") for row in rows] == [
        ("root", 0, 3),
        ("child", 1, 2),
        ("leaf", 2, 1),
        ("x", 0, 2),
        ("y", 1, 1),
    ]
    assert rig.json("session", "s")["session"] == "s"
    assert "····━━━━━━━━" in rig.run("session", "s").stdout
    assert "no session" in rig.run("session", "q", code=1).stderr


@pytest.mark.parametrize(
    ("after", "change", "verdict"),
    [
        ([4, 5, 5, 6, 7], -0.46, "cheaper"),
        ([15, 15, 20, 20, 30], 1, "dearer"),
        ([6, 10, 12, 13, 14], 0.1, "no clear change"),
        ([5, 5], -0.5, "too few runs"),
    ],
)
def test_each_version_stands_beside_the_one_before(rig, after, change, verdict):
    runs = [("old", cost) for cost in (8, 9, 10, 11, 12)] + [(None, 99)] + [("new", cost) for cost in after]
    rig.write(
        *(
            line(
                f"{half}{day}",
                cost * 25_000,
                skill_version=version,
                prompt_id=f"p{day}",
                ts=f"2026-02-{day:02}T00:00:00Z",
            )
            for day, (version, cost) in enumerate(runs, 1)
            for half in "ab"
        )
    )
    old, unknown, new = rig.json("skill", "review")["rows"]
    assert picked(old, "runs", "calls", "median_cost_usd", "median_duration_ms") == pytest.approx((5, 10, 10, 60_000))
    assert picked(unknown, "version", "verdict") == (None, None)
    assert picked(new, "change", "verdict") == (pytest.approx(change), verdict)
    assert verdict in rig.run("skill", "review").stdout


@pytest.mark.parametrize(
    ("fields", "verdict", "remark"),
    [
        ({"accuracy": "lower_bound"}, "incomplete", "later runs are lower bounds"),
        ({"accuracy": "reported"}, "incomplete", "unpriced or missing counts"),
        ({"status": "interrupted"}, "no finished run", "6 runs did not finish"),
        ({"status": "failed"}, "no finished run", "6 runs did not finish"),
        ({"project": "/p/blog"}, "other projects", "different skills"),
        ({"project": "/another/laptop/shop"}, "cheaper", "-90%"),
    ],
)
def test_only_a_real_saving_is_called_cheaper(rig, fields, verdict, remark):
    old = (line(f"a{run}", skill_version="old", prompt_id=f"a{run}") for run in range(6))
    later = {"skill_version": "new", "ts": "2026-02-08T00:00:00Z", **fields}
    rig.write(*old, *(line(f"b{run}", 5000, prompt_id=f"b{run}", **later) for run in range(6)))
    assert rig.json("skill", "review")["rows"][1]["verdict"] == verdict
    assert remark in " ".join(rig.run("skill", "review").stdout.split())


@pytest.mark.parametrize("command", ["summary", "skill review"])
def test_no_figure_of_a_lower_bound_is_unmarked(rig, command):
    rig.write(line(accuracy="lower_bound"))
    shown = rig.run(*command.split()).stdout
    assert shown.count("$1.00") == shown.count("$1.00*") > 2


def test_a_call_of_several_models_is_found_by_its_main_one(rig):
    both = line()
    both["usage"].insert(0, {"model": "claude-haiku-4-5", "output_tokens": 0})
    rig.write(both)
    assert rig.json("summary", "--model", "claude-opus-5-6")["total"]["cost_usd"] == 1


@pytest.mark.parametrize("ts", ["9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+23:00"])
@pytest.mark.parametrize("command", ["summary --by day", "log", "sessions", "session last", "skill review"])
def test_a_time_at_the_end_of_the_calendar_stops_no_report(rig, command, ts):
    rig.write(line("a"), line("b", ts=ts))
    assert rig.json(*command.split())["total"]["cost_usd"] == 2
    assert "$" in rig.run(*command.split()).stdout


@pytest.mark.parametrize("form", ["table", "json", "csv"])
def test_a_closed_pipe_is_no_error(rig, form):
    rig.write(line())
    with subprocess.Popen(
        [PROGRAM, "log", "--format", form], env=rig.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_shell_completion(rig):
    asked = {"_SUBMETRICS_COMPLETE": "bash_complete", "COMP_WORDS": "submetrics summary --by s", "COMP_CWORD": "3"}
    assert rig.run_process(env=asked).stdout.split() == ["plain,skill", "plain,session", "plain,status", "plain,source"]


def test_help_loads_no_price_table(rig):
    command = [sys.executable, "-X", "importtime", "-m", "submetrics_cli", "summary", "--help"]
    imported = subprocess.run(command, env=rig.environment, capture_output=True, text=True, check=True).stderr
    assert "click" in imported
    assert "genai_prices" not in imported


@pytest.fixture
def spread(rig):
    """One call: $1 on Opus and $0.50 on Sonnet, then $2 on Opus a day later."""
    first = line(total_tokens=100_000, output_tokens=100_000)
    first["usage"].append({"model": "claude-sonnet-5-6", "output_tokens": 50_000})
    rig.write(first, line(output=100_000, part=2, ts="2026-02-08T12:00:00Z"))


@pytest.mark.parametrize(
    ("arguments", "rows", "total"),
    [
        ("--by day", {"2026-02-07": 1.5, "2026-02-08": 2}, 3.5),
        ("--by model", {"opus": 3, "sonnet": 0.5}, 3.5),
        ("--since 2026-02-08", {"review": 2}, 2),
        ("--until 2026-02-07 --by model", {"opus": 1, "sonnet": 0.5}, 1.5),
        ("--model opus --by day", {"2026-02-07": 1, "2026-02-08": 2}, 3),
        ("--model claude-sonnet-5-6", {"review": 0.5}, 0.5),
    ],
)
def test_dollars_count_where_they_were_spent_and_the_call_once(rig, spread, arguments, rows, total):
    report = rig.json("summary", *arguments.split())
    assert {row["key"]: picked(row, "calls", "cost_usd") for row in report["rows"]} == {
        key: (1, cost) for key, cost in rows.items()
    }
    assert picked(report["total"], "calls", "cost_usd") == (1, total)


def test_a_filter_cuts_a_row_of_the_log_but_not_an_export(rig, spread):
    [row] = rig.json("log", "--until", "2026-02-07", "--model", "sonnet")["rows"]
    assert picked(row, "ts", "model", "total_tokens", "cost_usd") == ("2026-02-07T12:00:00Z", "sonnet", 50_000, 0.5)
    assert rig.run("export", "--no-redact", "--until", "2026-02-07").stdout == rig.log.read_text()
    assert rig.run("export", "--since", "2026-02-08", "--model", "sonnet").stdout == ""


def test_json_is_laid_out_as_pythons_own(rig, spread):
    for command in ("log", "skill review", "skill absent"):
        printed = rig.run(*command.split(), "--format", "json").stdout
        assert printed == json.dumps(json.loads(printed), indent=2) + "\n"
