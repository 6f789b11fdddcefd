"""One line of a log, of any release."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import msgspec

from submetrics_collector.log.lines import line_with
from submetrics_collector.log.names import composed

from .record import Count

NO_CAUSES = msgspec.Raw(b"null")
NAMES = ("tag", "skill", "project", "branch", "pr", "subagent_type", "person")


class Usage(msgspec.Struct, gc=False):
    model: str | None = None
    speed: str | None = None
    region: str | None = None
    prompt_over: Count = 0
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    cache_write_1h_tokens: Count = 0
    web_searches: Count = 0
    requests: Count = 0

    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens


class Line(msgspec.Struct, gc=False, rename={"tag": "skill", "skill": "attributed_skill"}):
    """More forgiving than a record: the shell plugin wrote fewer fields, and a later release may write more."""

    ts: Annotated[datetime, msgspec.Meta(tz=True)]
    session: str | None
    total_tokens: Count | None
    cwd: str | None = None
    model: str | None = None
    subagent_type: str | None = None
    tag: str | None = None
    description: str | None = None
    duration_ms: Count | None = None
    v: int | None = None
    agent_id: str | None = None
    parent_agent_id: str | None = None
    part: Count = 1
    status: str = "completed"
    skill: str | None = None
    attributed_by: str | None = None
    project: str | None = None
    prompt_id: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    requests: Count | None = None
    context_tokens: Count | None = None
    accuracy: str = "unknown"
    usage: tuple[Usage, ...] | None = None
    transcript_bytes: Count | None = None
    skill_version: str | None = None
    kind: str = "subagent"
    branch: str | None = None
    pr: str | None = None
    skill_setup: str | None = None
    start_context_tokens: Count | None = None
    billed_in: str | None = None
    model_inherited: bool | None = None
    denied_calls: Count | None = None
    over_budget: bool | None = None
    person: str | None = None
    started_ms: Count | None = None
    lacks_lines: bool | None = None
    experiment: str | None = None
    title: str | None = None
    causes: msgspec.Raw = NO_CAUSES  # most reports do without them, and decoded they would double a line's size
    what_if: msgspec.Raw = NO_CAUSES
    session_total: dict[str, Any] | None = None


_decode = msgspec.json.Decoder(Line).decode


def decode(raw: bytes) -> Line:
    line = _decode(raw.removeprefix(BOM_UTF8))
    if line.causes != NO_CAUSES:
        line.causes = _object(line.causes, "causes")
    if line.what_if != NO_CAUSES:
        line.what_if = _object(line.what_if, "what_if")
    line = line if line.v or line.agent_id else _from_shell_plugin(line)
    for name in NAMES if not raw.isascii() or b"\\u" in raw else ():
        setattr(line, name, (text := getattr(line, name)) and composed(text))
    return line


def _object(raw: msgspec.Raw, name: str) -> msgspec.Raw:
    raw = raw.copy()  # or it would keep all of its line
    if memoryview(raw)[0] != ord("{"):
        raise ValueError(f"Expected `object | null` - at `$.{name}`")
    return raw


def encode(line: Line) -> bytes:
    """As the hook would write it."""
    return msgspec.json.encode(line_with(**fields_of(line)))


def fields_of(line: Line) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(line), type=dict[str, Any])


def line_of(fields: dict[str, Any]) -> Line:
    return _decode(msgspec.json.encode(fields))


def main_model(usage: Sequence[Usage]) -> str | None:
    if len(usage) > 1:
        return max(usage, key=Usage.tokens).model
    return usage[0].model if usage else None


def _from_shell_plugin(line: Line) -> Line:
    line.status = "unknown"
    line.accuracy = "unknown" if line.total_tokens is None else "reported"
    line.skill, line.project = line.tag, line.project or line.cwd
    line.model = None if line.model == "not-specified" else line.model
    line.subagent_type = None if line.subagent_type == "unknown" else line.subagent_type
    if line.tag and line.description:
        line.description = line.description.lstrip().removeprefix(f"[{line.tag}]").strip()
    return line
