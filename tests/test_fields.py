"""The table of fields, and all that must follow it."""

import json
import re
import shutil

import msgspec
import pytest

from rig import ROOT
from submetrics_collector.log import fields
from submetrics_ledger.lines import Line, Usage
from submetrics_made_up.session import usage


@pytest.mark.parametrize(("table", "struct"), [(fields.FIELDS, Line), (fields.USAGE_FIELDS, Usage)])
def test_the_typed_struct_has_each_field_with_its_type(table, struct):
    types = {each.encode_name: str(each.type) for each in msgspec.structs.fields(struct)}
    assert set(types) == {field.name for field in table}
    words = {
        fields.TIME: "datetime",
        fields.ID: "str",
        fields.TEXT: "str",
        fields.COUNT: "int",
        fields.USAGE: "Usage",
        fields.OBJECT: "dict",
        fields.FLAG: "bool",
    }
    for field in (each for each in table if each.redact != fields.EACH_GROUP):  # decoded only when a report uses it
        assert (words.get(field.holds) or type(field.holds[0]).__name__) in types[field.name]


def test_the_docs_describe_each_field():
    table, _, rest = (ROOT / "docs/log-format.md").read_text().partition("## Fields")[2].partition("Each entry of")
    named = re.findall(r"`(\w+)`", "".join(row.split("|")[1] for row in table.splitlines() if row.startswith("|")))
    assert named == [field.name for field in fields.FIELDS]
    assert [field.name for field in fields.USAGE_FIELDS if f"`{field.name}`" not in rest + table] == []


def test_a_new_field_is_a_row_a_value_and_a_type(rig):
    edits = {
        "collector/submetrics_collector/log/fields.py": ('    Field("v",', '    Field("steps", COUNT, SUM, KEEP),\n'),
        "collector/submetrics_collector/claude/record.py": (
            "        agent_id=agent.id,",
            "        steps=len(totals.requests),\n",
        ),
        "ledger/submetrics_ledger/lines.py": ("    v: int", "    steps: Count | None = None\n"),
    }
    for folder in ("hooks", "client", "collector", "ledger"):
        shutil.copytree(ROOT / folder, rig.home / folder)
    for name, (before, new) in edits.items():
        (rig.home / name).write_text((ROOT / name).read_text().replace(before, new + before))
    rig.hook_command[-1] = str(rig.home / "hooks/hook.py")
    rig.environment["PYTHONPATH"] = f"{rig.home}/collector:{rig.home}/ledger"

    agent = rig.session().start("a", "[x] work")
    with rig.daemon():
        for steps in (3, 2):
            agent.work([usage()] * (steps - 1))
            rig.fire(agent.finish(usage()))
        assert rig.ping()["written"] == 2
    assert [json.loads(line)["steps"] for line in rig.run("export", "--redact").stdout.splitlines()] == [3, 2]
