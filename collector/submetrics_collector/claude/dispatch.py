"""What an event would set to work, and the words in which a hook warns, denies or stops."""

from __future__ import annotations

from .. import values
from ..log.names import split_tag
from .messages import AGENT_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..context import Context
    from ..values import Json
    from .event import Event
    from .layout import SessionFiles

MOMENTS = {"PreToolUse": "tool", "Stop": "end", "SubagentStop": "end"}


def moment_of(event: Event) -> Json:
    """The fields of a `check` request that say who is where."""
    at = MOMENTS.get(event.name or "", "between")
    if event.name == "Stop" and event.awaits_subagents:  # a notification will wake it, and it can be told then
        at = "pause"
    return {"at": at, "caller": event.agent_id, "prompt_id": event.prompt_id}


def started_by(event: Event, session: SessionFiles, context: Context) -> Json:
    """The fields of a `check` request that say what would start. Empty when the event starts no subagent."""
    if event.name != "PreToolUse":
        return {}
    if event.tool_name in AGENT_TOOLS:
        return {"starts": "call", "tool_use_id": event.tool_use_id}
    if event.tool_name == "Workflow" or (event.tool_name == "Skill" and _is_forked(event, context)):
        return {"starts": "indirect", "tool_use_id": event.tool_use_id}  # their subagents will not name it
    if event.tool_name == "SendMessage" and (agent_id := session.agent_called(values.text(event.tool_input.get("to")))):
        return {"starts": "resume", "agent_id": agent_id}
    return {}


def skill_named_by(event: Event) -> str | None:
    """The skill that new work says it is for."""
    if event.tool_name == "Skill":
        return values.text((values.text(event.tool_input.get("skill")) or "").lstrip("/"))
    return split_tag(event.asked.get("description"))[0]


def answer_to(event: Event, reply: Json) -> Json:
    """Never `allow`, which would grant a permission that the user may not have given."""
    verdict, message = reply.get("verdict"), reply.get("message")
    answer: Json = {}
    specific: Json = {}
    if for_user := reply.get("for_user"):
        answer["systemMessage"] = for_user
    if verdict in ("block", "stop"):  # without a denial, a stopped agent's tool would still run
        specific.update(permissionDecision="deny", permissionDecisionReason=message)
    if verdict == "stop":
        answer.update({"continue": False, "stopReason": message})
    if (for_caller := reply.get("for_caller")) and MOMENTS.get(event.name or "") == "end":
        answer.update(decision="block", reason=for_caller)  # one more request, in which to correct its answer
    elif for_caller:
        specific["additionalContext"] = for_caller
    return {**answer, "hookSpecificOutput": {"hookEventName": event.name, **specific}} if specific else answer


def _is_forked(event: Event, context: Context) -> bool:
    from ..repository import project_of
    from .skills import Definitions

    folders = [event.cwd, project_of(event.cwd, context.home)] if event.cwd else []
    return Definitions(context, folders).is_forked(skill_named_by(event) or "")
