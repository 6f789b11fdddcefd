"""What earlier releases gave for the logs that they wrote. Later ones may add keys, and columns at the end.

The files in data/ were written by the release that their folder names. Never write them again with a later one.
"""

import csv
import io
import json
import shutil
import subprocess
import sys

import msgspec
import pytest

from receiver import Receiver
from rig import ROOT, picked

PINNED = ROOT / "tests/data/0.5.0"


def as_now(row):
    """The shell plugin logged no status, and a change is now that of the cost per run."""
    row = row | {"status": "unknown"} if row.get("agent_id", "ours") in (None, "") else row
    return {key: value for key, value in row.items() if key != "change"}


OUTPUTS = {
    each["command"]: each["output"]
    for each in (json.loads(raw, object_hook=as_now) for raw in (PINNED / "outputs.jsonl").read_bytes().splitlines())
}


@pytest.fixture(autouse=True)
def log(rig):
    return shutil.copy(PINNED / "log.jsonl", rig.home)


def without_new_keys(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_new_keys(new[key], old[key]) for key in old}
    if isinstance(new, list) and isinstance(old, list):
        return [without_new_keys(*pair) for pair in zip(new, old, strict=True)]
    return new


def test_a_skill_keeps_its_keys_and_its_medians(rig):
    """One run of its last version called another skill, which now counts for that run."""
    old = OUTPUTS["skill review -n 3 --format json"]
    new = without_new_keys(rig.json("skill", "review", "-n", 3, "-f", "log.jsonl"), old)
    assert (new["rows"][:-1], new["rows"][-1]["calls"]) == (old["rows"][:-1], old["rows"][-1]["calls"] + 1)
    assert new["median_run_cost_usd"] == old["median_run_cost_usd"]
    header = OUTPUTS["skill review --format csv"].partition("\n")[0]
    assert rig.run("skill", "review", "--format", "csv", "-f", "log.jsonl").stdout.startswith(header)


@pytest.mark.parametrize("command", [each for each in OUTPUTS if not each.startswith("skill")])
def test_a_command_prints_what_it_did(rig, command):
    flags = ["--scope", "subagents", *["--no-redact"] * (command == "export --skill x")]  # its defaults
    old, new = OUTPUTS[command], rig.run(*command.split(), *flags, "-f", "log.jsonl").stdout
    if command.endswith("json"):
        assert without_new_keys(json.loads(new), old) == old
    elif command.endswith("csv"):
        old_rows = list(map(as_now, csv.DictReader(io.StringIO(old))))
        assert without_new_keys(list(csv.DictReader(io.StringIO(new))), old_rows) == old_rows
        assert new.startswith(old.partition("\n")[0])
    else:
        assert new == old


def test_both_logs_of_0_12_0_open_whole(rig):
    folder = PINNED.with_name("0.12.0")
    old = json.loads((folder / "summary.json").read_bytes())
    assert (
        without_new_keys(rig.json("summary", "--by", "skill", "--by", "kind", "-f", folder / "log.jsonl"), old) == old
    )


def test_an_export_is_the_log(rig):
    assert rig.run("export", "--no-redact", "-f", "log.jsonl").stdout == (PINNED / "log.jsonl").read_text()


def test_spans_keep_their_ids(rig):
    receiver = Receiver()
    with receiver.http() as endpoint:
        rig.run("export", "--otlp", "-f", "log.jsonl", env={"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint})
    spans = (span.raw for span in receiver.take())
    ids = (f"{span.trace_id.hex()} {span.span_id.hex()} {span.parent_span_id.hex() or '-'}" for span in spans)
    assert sorted(ids) == (PINNED / "span-ids.txt").read_text().splitlines()


def test_the_command_runs_as_a_module(rig, log):
    command = [sys.executable, "-m", "submetrics_cli", "export", "--no-redact", "-f", log]
    printed = subprocess.run(command, env=rig.environment, capture_output=True, check=True).stdout
    assert printed == (PINNED / "log.jsonl").read_bytes()


@pytest.mark.parametrize("by", ["skill", "project", "session", "model", "type"])
def test_the_python_api_gives_what_it_did(log, by):
    from submetrics_ledger import config
    from submetrics_ledger.calls import Ledger
    from submetrics_ledger.prices import Prices
    from submetrics_ledger.summary import summarise

    calls = Ledger([log], Prices(config.load())).calls
    old = OUTPUTS[f"summary --by {by} --format json"]
    rows_and_total = msgspec.to_builtins(list(summarise(calls, by)))
    assert without_new_keys(rows_and_total, [old["rows"], old["total"]]) == [old["rows"], old["total"]]

    names = ("session", "project", "skill", "model", "subagent_type", "status", "accuracy", "unpriced_tokens")
    latest_first = sorted(calls, key=lambda call: call.ended)[::-1]
    assert [(*(getattr(call, name) for name in names), call.cost) for call in latest_first] == [
        picked(row, *names, "cost_usd") for row in OUTPUTS["log --format json"]["rows"]
    ]
