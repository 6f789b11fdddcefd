"""A line that is fit to share. The table of fields says what happens to each."""

from collections.abc import Collection, Mapping, Set

import msgspec
from msgspec import Raw

from submetrics_collector.log import fields
from submetrics_collector.log.names import is_a_name

from . import lines
from .projects import shared_project
from .pull_requests import PullRequests

LONGEST_NAME = 100
VALUE_BY_VALUE = (fields.KEEP, fields.IF_A_NAME, fields.MODEL_ALONE, fields.EACH_GROUP)
_members = msgspec.json.Decoder(dict[str, Raw]).decode
_entries = msgspec.json.Decoder(list[dict[str, Raw]]).decode


def redacted(raw: bytes, keep: Collection[str] = ()) -> bytes:
    """It keeps all that identifies and prices a call, so it merges with its original and gives the same totals."""
    line, members = lines.decode(raw), _members(raw.decode(errors="replace"))
    shared = _shared(fields.FIELDS, members)
    for field in fields.FIELDS:  # these come from the decoded line, as the shell plugin's `project` is its `cwd`
        if field.redact in (fields.EMPTY, fields.LAST_NAME):
            path = getattr(line, field.name) if field.redact == fields.LAST_NAME else None
            shared[field.name] = path and shared_project(path)
        elif field.redact == fields.EACH_ENTRY and getattr(line, field.name) is not None:
            shared[field.name] = [_shared(fields.USAGE_FIELDS, entry) for entry in _entries(members[field.name])]
    if line.attributed_by in fields.BY_ACTIVE_SKILL:  # then it is the name of a skill, whatever its shape
        shared["attributed_skill"] = line.skill
    return msgspec.json.encode(shared | {name: members[name] for name in keep if name in members})


def with_person(raw: bytes, person: str | None) -> bytes:
    """A line that names a person keeps that one."""
    if not person or lines.decode(raw).person:
        return raw
    return _with(raw, person=person)


def with_pull_request(raw: bytes, pull_requests: PullRequests) -> bytes:
    """For a line that is to lose its branch, without which a report cannot work this out."""
    line = lines.decode(raw)
    pr = pull_requests.of(line.project, line.branch, line.pr, line.ts.timestamp())
    return raw if pr == line.pr else _with(raw, pr=pr)


def with_marks(
    raw: bytes, cut_prompts: Set[tuple[str | None, str | None]], sessions_with_gaps: Set[str | None]
) -> bytes:
    """The line that shows a denial or a gap may be left out of an export, and the rest would pass for a saving."""
    if not cut_prompts and not sessions_with_gaps:
        return raw
    line = lines.decode(raw)
    marks = {
        "over_budget": (line.session, line.prompt_id) in cut_prompts,
        "lacks_lines": line.session in sessions_with_gaps,
    }
    return _with(raw, **{name: True for name in marks if marks[name]}) if any(marks.values()) else raw


def _with(raw: bytes, **added: object) -> bytes:
    return msgspec.json.encode({**_members(raw.decode(errors="replace")), **added})


def _shared(table: tuple[fields.Field, ...], members: Mapping[str, Raw]) -> dict[str, object]:
    """A field that is not in the table may hold anything, so it is dropped."""
    rules = {field.name: field.redact for field in table if field.redact in VALUE_BY_VALUE}
    return {name: _value(rules[name], raw) for name, raw in members.items() if name in rules}


def _value(rule: str, raw: Raw) -> object:
    if rule == fields.KEEP or not (value := msgspec.json.decode(raw)):
        return raw
    if rule == fields.EACH_GROUP:
        return {_model_alone(group): rows for group, rows in value.items()}
    if rule == fields.MODEL_ALONE:
        return _model_alone(value)
    return value if len(value) <= LONGEST_NAME and is_a_name(value) else None


def _model_alone(model: str) -> str:
    """Without the account, as in Bedrock's `arn:…:123456789012:inference-profile/MODEL` or Vertex's `projects/…`."""
    if model.startswith("arn:"):
        return model.split(":", 5)[-1].rpartition("/")[2]
    return model.rpartition("/")[2] if model.count("/") > 1 else model
