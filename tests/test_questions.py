"""The questions that follow a first report: one call, narrower filters, and why nothing matches."""

import csv
import io
import re
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from rig import SHELL_LOG, costing, line, picked
from submetrics_cli.commands.reports import KEYS
from submetrics_cli.reports.shortening import Shortener
from submetrics_ledger import summary
from submetrics_ledger.moments import moment
from submetrics_made_up.session import usage


@pytest.fixture
def log(rig):
    rig.write(
        line("a", session="abc", subagent_type="Explore", branch="fix", status="failed"),
        line("b", 100_000, "claude-opus-5-5", session="abd", skill=None, ts="2026-01-31T12:00:00Z"),
        line(
            "c",
            session="xyz",
            skill="acme:commit",
            model="sonnet",
            model_id="claude-sonnet-5-6",
            ts="2026-02-08T12:00:00Z",
        ),
    )


def test_one_call_is_shown_whole_by_the_id_that_a_table_gives(rig):
    session, words = rig.session(), "read " + "a very long path " * 20
    agents = [
        session.start(f"a{name * 16}", f"[x] {words}", parentAgentId=parent and f"a{parent * 16}")
        for name, parent in (("1", None), ("2", "1"), ("3", "2"))
    ]
    for agent in (*agents, agents[1]):
        rig.fire(agent.finish(usage()))
    assert "a2222222 " in rig.run("log").stdout
    shown, report = rig.run("call", "a2222222").stdout, rig.json("call", "a2222222")
    assert words.strip() in " ".join(shown.split())
    assert all(
        each in shown for each in ("claude-sonnet-5-6", agents[0].id, "a3333333", "opening", str(agents[1].path))
    )
    assert (report["parent"]["agent_id"], [each["agent_id"] for each in report["children"]]) == (
        agents[0].id,
        [agents[2].id],
    )
    for key in ("parts", "causes"):
        assert sum(each["cost_usd"] for each in report[key]) == pytest.approx(report["total"]["cost_usd"])
    agents[1].path.unlink()
    assert (len(report["parts"]), rig.json("call", "a2")["transcript"]) == (2, None)
    assert "3 calls match" in rig.run("call", "a", code=1).stderr


def test_ten_descriptions_that_start_alike_differ_in_a_table(rig):
    names = ("model", "money", "models_test", "mock", "module", "modal", "more", "move", "month", "mouse")
    rig.write(*(line(name, description=f"check the file src/checkout/{name}.py for bugs") for name in names))
    for command in ("log", "session last"):
        shown = re.findall(r"\S*…\S+", rig.run(*command.split()).stdout)
        assert len(set(shown)) == len(names)


@given(st.sets(st.text("ab /界", min_size=1, max_size=30), min_size=1, max_size=5), st.integers(1, 20))
def test_a_shortened_text_fits_and_one_that_fits_is_whole(texts, width):
    for text in texts:
        fitted = Shortener(texts).fitted(text, width)
        assert cell_len(fitted) <= width
        assert fitted == text or cell_len(text) > width


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ("--status failed", "a"),
        ("--type explore", "a"),
        ("--session abd", "b"),
        ("--session x", "c"),
        ("--session last", "c"),
        ("--session last --until 2026-02-07", "a"),
        ("--branch fix", "a"),
        ("--branch (none)", "bc"),
        ("--skill (none)", "b"),
        ("--skill /Review", "a"),
        ("--skill /commit", "c"),
        ("--model Opus", "ab"),
        ("--since 2026-02", "ac"),
        ("--until 2026-01", "b"),
    ],
)
def test_a_filter_picks_its_calls(rig, log, arguments, wanted):
    assert "".join(sorted(row["agent_id"] for row in rig.json("log", *arguments.split())["rows"])) == wanted


def test_sessions_sort_by_cost_and_a_summary_tells_one_opus_from_the_next(rig, log):
    assert [row["session"] for row in rig.json("sessions", "--sort", "cost")["rows"]] == ["abd", "abc", "xyz"]
    assert [row["key"] for row in rig.json("summary", "--by", "model-id", "--model", "opus")["rows"]] == [
        "claude-opus-5-5",
        "claude-opus-5-6",
    ]
    assert set(KEYS) == set(summary.KEYS)


def test_a_month_ago_and_the_latest_monday():
    monday, earlier = (datetime.fromtimestamp(moment(text)) for text in ("Monday", "1mo"))
    assert (monday.weekday(), monday.hour, date.today() - monday.date() < timedelta(days=7)) == (0, 0, True)
    assert (date.today().month - earlier.month) % 12 == 1
    assert moment("2025-12", is_end=True) == moment("2026-01-01")


@pytest.mark.parametrize("command", ["summary", "log", "sessions", "why", "skill review"])
def test_a_table_says_which_period_it_covers(rig, log, command):
    assert "Period: the whole log (2026-01-31 to 2026-02-08)" in rig.run(*command.split()).stdout
    assert "Period: 2026-02-01 00:00 to now" in rig.run(*command.split(), "--since", "2026-02").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("skill reveiw --model opus", "Nothing has the skill 'reveiw'. Did you mean review?\n"),
        ("log --project blog", "Nothing has the project 'blog'. The log has shop.\n"),
        ("log --since 1m", "The log covers 2026-01-31 to 2026-02-08.\n"),
        ("log --branch fix --model sonnet", "Each filter matches something, but not together.\n"),
    ],
)
def test_an_empty_report_names_the_filter(rig, log, arguments, words):
    said = rig.run(*arguments.split()).stdout
    assert (said.endswith(words), said.count("\n")) == (True, 2)


def test_the_shell_plugins_status_is_unknown(rig):
    assert re.search(r"Total .* unknown *\n", rig.run("-f", SHELL_LOG).stdout)
    counts = [rig.json("-f", SHELL_LOG, "--status", status)["total"]["calls"] for status in ("completed", "unknown")]
    assert counts == [0, 4]
    assert {row["status"] for row in rig.json("log", "-f", SHELL_LOG)["rows"]} == {"unknown"}
    assert rig.run("log", "-f", SHELL_LOG, "--format", "csv").stdout.count(",unknown,reported,") == 3


@pytest.mark.parametrize("text", ["a;=1+1", "\uff1d1+1", 'a; "@x', " \uff0b1"])
def test_no_cell_is_a_formula_whatever_the_list_separator(rig, text):
    rig.write(line(description=text))
    [row] = csv.DictReader(io.StringIO(rig.run("log", "--format", "csv").stdout))
    assert (row["description"].split(";")[-1][0], row["description"].replace("'", "")) == ("'", text)


def test_top_keeps_the_total_of_a_session_that_has_ended(rig):
    session = rig.opened()
    with rig.daemon():
        assert len(rig.json("top")["sessions"]) == 1
        rig.fire(session.start("a", "x", "claude-opus-5-6").finish(costing(2)))
        rig.fire(session.event("SessionEnd"))
        report, shown = rig.json("top"), rig.run("top", "--once").stdout
    assert (report["sessions"], picked(report["ended"][0], "calls", "cost_usd")) == ([], (1, 2))
    assert "s shop: ended at $2.00, 1 call" in shown


def test_a_turn_is_the_parent_of_its_calls_and_ids_that_clash_stay_whole(rig):
    rig.write(line("main-12345678aa", kind="main", prompt_id="p"), *(line(f"a1234567{n}", prompt_id="p") for n in "89"))
    assert len(rig.json("call", "12345678")["children"]) == 2
    assert rig.json("call", "a12345679")["parent"]["description"] == "turn 1"
    assert "a12345679" in rig.run("session", "last").stdout


def test_a_filter_that_cuts_runs_is_named_beside_the_verdict(rig, log):
    said = " ".join(rig.run("skill", "review", "--model", "opus").stdout.split())
    assert "With --model, this compares only a part of each run" in said


def test_long_model_ids_differ_in_a_summary(rig):
    ids = [f"us.anthropic.claude-opus-4-{n}-20251101-v1:0" for n in "56"]
    rig.write(*(line(each, model_id=each) for each in ids))
    first_table = rig.run("summary", "--by", "model-id").stdout.partition("Total")[0]
    assert len(set(re.findall(r"^us\S+", first_table, re.MULTILINE))) == 2
