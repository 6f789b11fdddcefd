"""Lines for someone else."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from rig import PROGRAM, ROOT, SHELL_LOG, line, picked
from submetrics_made_up.session import usage

PRIVATE = {"cwd": "/secret/shop/src", "project": "/secret/shop", "description": "secret plan"}


@pytest.fixture
def log(rig):
    rig.write(
        line("a", status="interrupted", **PRIVATE),
        line("b", skill="commit", ts="2026-02-08T00:00:00Z", used={"note": "secret"}, later={"a": "secret"}, **PRIVATE),
        line("a", part=2, ts="2026-02-09T00:00:00Z", parent_agent_id="b", **PRIVATE),
        line("c", model_id="glm-5", project="C:\\secret\\café"),
    )
    shell = [json.loads(each) | {"cwd": "/secret/old"} for each in SHELL_LOG.read_text().splitlines()]
    with rig.log.open("a") as file:
        file.writelines(json.dumps(each) + "\n" for each in (*shell, shell[0]))
    return rig.log


def exported(rig, *arguments, to="shared.jsonl"):
    (rig.home / to).write_text(text := rig.run("export", *arguments).stdout)
    return [json.loads(each) for each in text.splitlines()]


def test_an_export_of_everything_is_the_log_however_it_was_saved(rig, log):
    clean = log.read_text()
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    printed = subprocess.run(
        [PROGRAM, "export", "--no-redact"], env=rig.environment, capture_output=True, check=True
    ).stdout
    assert printed == clean.encode()


def test_a_filter_takes_all_of_a_calls_parts_or_none(rig, log):
    lines = exported(rig, "--since", "2026-02-09", "--model", "opus", "--skill", "review")
    assert [picked(each, "agent_id", "part") for each in lines] == [("a", 1), ("a", 2)]
    run = rig.run("export", "--skill", "absent")
    assert (run.stdout, "matches the filters" in run.stderr) == ("", True)


def test_a_plain_sum_over_an_export_of_overlapping_logs_is_right(rig, log):
    rig.write(line("a", status="interrupted"), line("z"), log=rig.home / "other.jsonl")
    exported(rig, "-f", "other.jsonl", "-f", log)
    assert rig.jq("map(.total_tokens) | add", rig.home / "shared.jsonl") == rig.jq("map(.total_tokens) | add") + 50_000


def test_a_tag_of_over_a_hundred_characters_is_no_name(rig):
    rig.write(line("a", skill="x" * 100), line("b", skill="x" * 101))
    assert [each["skill"] for each in exported(rig)] == ["x" * 100, None]


def test_a_redacted_line_has_no_description_path_or_unknown_field(rig, log):
    lines = exported(rig)
    assert "secret" not in json.dumps(lines)
    assert {picked(each, "description", "cwd") for each in lines} == {(None, None)}
    assert {each["project"] for each in lines} == {"shop", "café", "old"}
    assert exported(rig, "--redact", "-f", "shared.jsonl", to="again.jsonl") == lines


@pytest.mark.parametrize("command", ["summary", "summary --by model", "summary --by day", "summary --by type"])
def test_a_redacted_log_gives_the_same_totals(rig, log, command):
    exported(rig, "--redact")
    assert rig.json(*command.split(), "-f", "shared.jsonl") == rig.json(*command.split())


def test_a_redacted_log_merges_with_its_original_which_speaks(rig, log):
    exported(rig, "--redact")
    for files in (("shared.jsonl", log), (log, "shared.jsonl")):
        assert rig.json("log", "--sort", "cost", "-f", files[0], "-f", files[1]) == rig.json("log", "--sort", "cost")


def test_a_path_finds_its_project_in_a_redacted_log(rig, log):
    exported(rig, "--redact")
    assert rig.json("-f", "shared.jsonl", "--project", "/secret/shop")["total"]["calls"] == 2


def test_a_terminal_gets_no_control_characters(rig):
    rig.log.parent.mkdir()
    rig.log.write_text(json.dumps(line(description="a\x9b2J\u202eb"), ensure_ascii=False))
    ours, theirs = pty.openpty()
    subprocess.run([PROGRAM, "export", "--no-redact"], env=rig.environment, stdout=theirs, check=True)
    assert json.loads(os.read(ours, 9000))["description"] == "a 2J b"
    os.close(ours)
    os.close(theirs)


def test_the_documented_duckdb_query_agrees_with_the_summary(rig, log, monkeypatch):
    import duckdb

    team = rig.home / "team"
    rig.write(line("a", status="interrupted"), line("z", skill=None), line("m", kind="main"), log=team / "ci/1.jsonl")
    (team / "laptop.jsonl").write_bytes(log.read_bytes())
    exported(rig, "--redact", to="team/shared.jsonl")
    rig.write(line("z", part=2, skill=None), log=team / "later.jsonl")
    rig.write(line("hidden"), log=team / ".trash/old.jsonl")
    (team / "._a.jsonl").write_bytes(b"\0\5\x16\7\xff\xfe Mac OS X")
    (team / "empty.jsonl").touch()
    (team / "saved.jsonl").write_bytes(b"\xef\xbb\xbf" + json.dumps(line("bom")).encode() + b'\r\n{"ts":"20\xc3')
    query = (ROOT / "docs/teams.md").read_text().partition("```sql\n")[2].partition("```")[0]
    monkeypatch.chdir(rig.home)
    found = duckdb.connect(config={"autoinstall_known_extensions": False}).sql(query).fetchall()
    assert set(found) == {
        picked(row, "key", "calls", "total_tokens") for row in rig.json("-f", "team", "--scope", "subagents")["rows"]
    }


def test_a_damaged_name_of_an_unknown_field_does_not_stop_redaction(rig):
    log = rig.write(line(unknown=1))
    log.write_bytes(log.read_bytes().replace(b'"unknown"', b'"\xff"'))
    assert json.loads(rig.run("export", "--redact").stdout)["total_tokens"] == 50_000


ARN = "arn:aws:bedrock:us-east-1:123456789012:"


@pytest.mark.parametrize(
    "model",
    [
        f"{ARN}inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        f"{ARN}inference-profile/global.anthropic.claude-opus-5-6",
        f"{ARN}application-inference-profile/k3j2h1",
        "projects/123456789012/locations/global/publishers/anthropic/models/claude-sonnet-4-5@20250929",
    ],
)
def test_a_model_loses_its_account_and_keeps_its_price_and_causes(rig, model):
    agent = rig.session().start("a", "[x] work", model)
    rig.spend(agent, 1)
    rig.fire(agent.finish(usage()))
    assert "123456789012" in rig.log.read_text()
    assert "123456789012" not in json.dumps(exported(rig, "--redact"))
    assert rig.json("why", "-f", "shared.jsonl")["rows"] == rig.json("why")["rows"]


def test_a_tag_that_is_no_name_is_hidden_in_children_and_the_shell_plugins_lines_too(rig):
    session, tag = rig.session(), "Re: the offer to a client"
    for name, description, parent in (
        ("a", f"[{tag}] draft", None),
        ("b", "more", "a"),
        ("c", "[acme:re-view] x", None),
    ):
        rig.fire(session.start(name, description, parentAgentId=parent).finish(usage()))
    with rig.log.open("a") as file:
        print(json.dumps({"ts": "2026-02-07T12:00:00Z", "session": "old", "total_tokens": 1, "skill": tag}), file=file)
    lines = exported(rig, "--redact")
    assert ("offer" in json.dumps(lines), [each["skill"] for each in lines]) == (
        False,
        [None, None, "acme:re-view", None],
    )


def test_a_home_folder_does_not_name_its_owner(rig):
    homes = ("/home/login", "/Users/login/", "C:\\Users\\login", "/root", str(rig.home))
    rig.write(*(line(path, project=path) for path in (*homes, "/home/login/shop")))
    assert [each["project"] for each in exported(rig, "--redact")] == ["~"] * len(homes) + ["shop"]
    assert rig.json("-f", "shared.jsonl", "--project", rig.home)["total"]["calls"] == len(homes)


def test_a_person_comes_only_from_the_flag_or_the_config_and_never_replaces_one(rig):
    rig.write(line("a"), line("b", person=None), line("c", person="desk"))

    def people(*arguments):
        return [each.get("person") for each in exported(rig, *arguments)]

    assert people() == [None, None, "desk"]
    rig.configure('person = "é laptop"')
    assert people("--redact") == ["é laptop", "é laptop", "desk"]
    assert (people("--as", "ci"), people("--as", "")) == (["ci", "ci", "desk"], [None, None, "desk"])


def test_the_default_person_is_for_ones_own_log_alone(rig):
    rig.configure('person = "me"')
    rig.write(line("mine"))
    rig.write(line("turn", kind="main"), log=Path(rig.places.main.log))
    other = rig.write(line("theirs"), log=rig.home / "team/other.jsonl")
    lines = exported(rig, "-f", rig.log, "-f", other.parent)
    assert {each["agent_id"]: each.get("person") for each in lines} == {"mine": "me", "turn": "me", "theirs": None}
    assert "person" not in rig.run("export", env={"SUBMETRICS_LOG": str(other)}).stdout
    assert exported(rig, "-f", other, "--as", "you")[0]["person"] == "you"


def test_keep_spares_the_named_fields_and_no_others(rig):
    rig.write(line(branch="fix", pr="acme/shop#7", **PRIVATE))
    [shared] = exported(rig, "--keep", "pr,branch")
    assert (picked(shared, "branch", "pr"), "secret" in str(shared)) == (("fix", "acme/shop#7"), False)
    assert "branches is not one of" in rig.run("export", "--keep", "branches", code=2).stderr


def test_a_redacted_call_shows_its_type(rig):
    rig.write(line(description="secret", subagent_type="Explore"))
    exported(rig, "--redact")
    assert "Explore" in rig.run("log", "-f", "shared.jsonl").stdout
