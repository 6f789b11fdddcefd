"""An event of Claude Code's, as the hook's record has it."""

from __future__ import annotations

from .. import values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

KINDS_OF_EVENT = {
    "SessionStart": "session starts",
    "UserPromptSubmit": "work goes on",
    "PreToolUse": "work goes on",
    "SubagentStop": "subagent ends",
    "PostToolUse": "subagent ends",
    "PostToolUseFailure": "subagent ends",
    "Stop": "turn ends",
    "SessionEnd": "session ends",
}


class Event:
    """A field of the wrong type counts as absent, and is named in `faults`."""

    def __init__(self, fields: Json) -> None:
        self.faults: list[str] = []
        self.budget_config = self._text(fields, "budget_config")  # the file in which hooks/budget.sh saw a limit
        self.name = self._text(fields, "hook_event_name")
        self.session_id = self._text(fields, "session_id") or "unknown"
        self.transcript_path = self._text(fields, "transcript_path")
        self.cwd = self._text(fields, "cwd")
        self.prompt_id = self._text(fields, "prompt_id")

        self.kind = KINDS_OF_EVENT.get(self.name or "")
        if not self.kind and not self.faults:
            self.faults.append(
                f"unknown event: {self.name}" if self.name else "the event is no JSON object with a name"
            )
        cause = self._text(fields, "source") or self._text(fields, "reason")
        if self.name == "SessionEnd" and cause in ("clear", "resume"):  # the process goes on, and so may its subagents
            self.kind = "session is left"
        self.opens_session = cause != "compact"  # a compaction fires SessionStart too
        self.is_new_session = cause in ("startup", "clear", "fork")

        # In a tool's event these name the subagent that called the tool.
        self.agent_id = self._text(fields, "agent_id")
        self.agent_type = self._text(fields, "agent_type")
        self.agent_transcript_path = self._text(fields, "agent_transcript_path")

        self.tool_name = self._text(fields, "tool_name")
        if self.name == "PostToolUse" and self.tool_name in ("Skill", "Workflow"):
            self.kind = "work goes on"
        self.tool_use_id = self._text(fields, "tool_use_id")
        self.reported = values.mapping(fields.get("reported"))  # by the tool's response
        self.is_interrupt = fields.get("is_interrupt") is True
        tool_input = fields.get("tool_input", {})
        if not isinstance(tool_input, dict):
            self.faults.append("the event's tool_input is not an object")
        self.tool_input = values.mapping(tool_input)
        asked = {name: self._text(self.tool_input, name) for name in ("description", "subagent_type", "model")}
        self.asked: Json = {name: value for name, value in asked.items() if value}
        tasks = values.mappings(fields.get("background_tasks"))
        self.running = {str(task.get("id")) for task in tasks}
        self.awaits_subagents = any(task.get("type") in ("subagent", "workflow") for task in tasks)  # not teammates

    def _text(self, fields: Json, name: str) -> str | None:
        value = fields.get(name)
        if value is not None and not isinstance(value, str):
            self.faults.append(f"the event's {name} is not a string")
        elif value and name.endswith("_path") and "\0" in value:
            self.faults.append(f"the event's {name} is not a path")
            return None
        return values.text(value)
