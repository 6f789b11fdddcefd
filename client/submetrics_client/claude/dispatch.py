"""What a tool use would set to work, and the words in which a hook warns of it or denies it."""

from __future__ import annotations

from .. import values
from .messages import AGENT_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .event import Event
    from .session import Session


def work_of(session: Session, event: Event) -> Json | None:
    """The fields of an `admit` request. None when the tool starts no subagent."""
    if event.tool_name in AGENT_TOOLS:
        return {"starts": "call", "tool_use_id": event.tool_use_id}
    if event.tool_name == "Workflow" or (event.tool_name == "Skill" and _is_forked(event)):
        return {"starts": "indirect", "tool_use_id": event.tool_use_id}  # their subagents will not name it
    if event.tool_name == "SendMessage" and (agent := session.agent_called(values.text(event.tool_input.get("to")))):
        return {"starts": "resume", "agent_id": agent.id}
    return None


def answer_to(reply: Json) -> Json | None:
    """Never `allow`, which would grant a permission that the user may not have given."""
    if reply.get("verdict") == "warn":
        return {"systemMessage": reply.get("message")}
    if reply.get("verdict") == "block":
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reply.get("message")}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
    return None


def _is_forked(event: Event) -> bool:
    from . import skills
    from .repository import project_of

    name = values.text(event.tool_input.get("skill")) or ""
    return skills.is_forked(name.lstrip("/"), [event.cwd, project_of(event.cwd)] if event.cwd else [])
