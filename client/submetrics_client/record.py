"""The hook's record: all that its event knows of some work, and no prompt, answer or command."""

from __future__ import annotations

import os
import time

from .bare_json import object_in
from .environment import surroundings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TAKEN = (
    *("hook_event_name", "source", "reason", "session_id", "transcript_path", "cwd", "prompt_id", "background_tasks"),
    *("agent_id", "agent_type", "agent_transcript_path", "tool_name", "tool_use_id", "tool_input", "is_interrupt"),
)
INNER_KEYS = {
    "tool_input": ("description", "subagent_type", "model", "skill", "to"),
    "background_tasks": ("id", "type"),
}
PATIENCE_S = 2.0  # for the daemon, the lock and a sweep together. The daemon gets half
SESSION_END_PATIENCE_S = 1.0  # Claude Code kills that hook after 1.5 s
VERDICT_S = 1.0  # more, where a budget's verdict follows the logging


def record_of(data: bytes) -> dict[str, Any]:
    """The collector checks the types of its fields."""
    event = object_in(data)
    record = {name: event[name] for name in TAKEN if name in event}
    record.update({name: _only(keys, record[name]) for name, keys in INNER_KEYS.items() if name in record})
    if "tool_response" in event:
        from .response import reported_in

        record["reported"] = reported_in(event["tool_response"])

    name, budget = event.get("hook_event_name"), os.environ.get("SUBMETRICS_BUDGET")
    patience = SESSION_END_PATIENCE_S if name == "SessionEnd" else PATIENCE_S
    waits_until = (
        time.time() + patience / 2 + VERDICT_S * bool(budget and name not in ("PreToolUse", "UserPromptSubmit"))
    )
    times = {"waits_until": waits_until, "patience_s": patience, "began": time.time()}
    return {**record, **times, "budget_config": budget, "surroundings": surroundings()}


def _only(keys: tuple[str, ...], value: object) -> object:
    if isinstance(value, list):
        return [_only(keys, each) for each in value]
    return {key: value[key] for key in keys if key in value} if isinstance(value, dict) else value
