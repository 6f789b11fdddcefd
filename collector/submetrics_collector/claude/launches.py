"""The subagents that a main conversation started, and what it was told of their endings."""

from __future__ import annotations

import zlib

from .. import clock, values
from .rows import member_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..values import Json, Parser
    from .agent import Agent
    from .steps import Message, Progress

TASK_KEYS = ("agentId", "taskId", "runId", "backgroundTaskId")
ASKED = ("description", "subagent_type", "model", "cwd", "branch", "skill", "stretch")
# The errors of a call that had begun. Any other may be a denial, or a type that does not exist.
ERRORS_AFTER_START = {"API Error": "failed", "[Request interrupted": "interrupted"}


class Launches:
    """Its attributes are plain data. A launch has a `tool_use`, and the `prompt` and `skill` of its run."""

    def __init__(self) -> None:
        self.dispatches: dict[str, Json] = {}  # by tool use: what was asked, and where
        self.by_task: dict[str, Json] = {}
        self.unnamed: dict[str, list[Json]] = {}  # of the subagents whose id the conversation never sees
        self.nameless: dict[str, str] = {}  # by tool use: the status of a call that ran, if its result has no id
        self.has_inline_agents = False
        self.outcomes: dict[str, str] = {}  # by task, or else by tool use: the status that its parent was told
        self.teams: dict[str, float] = {}  # those with a teammate in a pane, each with the time of the first

    def of(self, agent: Agent) -> Json:
        """A teammate of some releases is known to its lead by name alone, and a subagent of 1.0 by its task."""
        launch = self.by_task.get(agent.workflow_id or agent.id)
        if launch or agent.tool_use_id:
            return launch or {}
        name, started = agent.teammate_name, agent.totals.time.started or 0
        like_it = self.unnamed.get(f"teammate {name}" if name else _digest(agent.task), [])
        return min(like_it, key=lambda launch: abs(launch["when"] - started), default={})

    def has_completed(self, agent: Agent) -> bool:
        return "completed" in (self.outcomes.get(agent.id), self.outcomes.get(self.of(agent).get("tool_use", "")))

    def subagents(self) -> dict[str, Json]:
        """Those that the `Agent` tool started and named, each with what was asked."""
        launches = ((name, each["tool_use"]) for name, each in self.by_task.items() if each["is_agent"])
        return {name: self.dispatches[tool_use] for name, tool_use in launches if tool_use in self.dispatches}

    def asked_of(self, name: str) -> Json:
        return self.dispatches[self.by_task[name]["tool_use"]]

    def nameless_calls(self, known: Iterable[str]) -> dict[str, str]:
        """Their statuses, by tool use. None of them if one may be among the `known` subagents, under its real id."""
        if not self.nameless or self.has_inline_agents or any(name not in self.by_task for name in known):
            return {}
        named = {each["tool_use"] for each in self.by_task.values() if each["is_agent"]}
        return {use: status for use, status in self.nameless.items() if use not in named and status != "async_launched"}

    def take_dispatch(self, use: Json, row: Json, run: Json, stretch: str | None, *, has_prompt_ids: bool) -> None:
        """`use` is a use of the `Agent` tool in that row."""
        tool_use, place = str(use.get("id")), {"cwd": row.get("cwd"), "branch": row.get("gitBranch")}
        asked = {**values.mapping(use.get("input")), **place, "skill": run["skill"], "stretch": stretch}
        self.dispatches[tool_use] = {name: values.text(asked[name]) for name in ASKED if asked.get(name)}
        launch = {"tool_use": tool_use, **run, "when": clock.seconds(row.get("timestamp")) or 0}
        if name := values.text(asked.get("name")):
            self.unnamed.setdefault(f"teammate {name}", []).append(launch)
        if not has_prompt_ids and isinstance(asked.get("prompt"), str):
            self.unnamed.setdefault(_digest(asked["prompt"]), []).append(launch)

    def take_result(self, message: Message, block: Json, run: Json, turn_began: float) -> None:
        tool_use = values.text(block.get("tool_use_id"))
        is_call = tool_use in self.dispatches
        result = message.reported if is_call else values.mapping(message.row.get("toolUseResult"))
        status = str(result.get("status", "completed" if is_call else None))  # early releases give none
        if is_call and block.get("is_error"):
            status = _status_by_error(message)
        has_own_file = status in ("completed", "async_launched", *ERRORS_AFTER_START.values())  # a teammate's differs
        launch = {"tool_use": tool_use, **run}
        for task in filter(None, (values.text(result.get(key)) for key in TASK_KEYS)):
            self.by_task.setdefault(task, {**launch, "is_agent": has_own_file and task == result.get("agentId")})
            self.outcomes.setdefault(task, status)
        if tool_use and is_call and has_own_file and "agentId" not in result:
            self.nameless[tool_use] = status
            self.by_task.setdefault(tool_use, {**launch, "is_agent": False})
        if "totalDurationMs" in result and "agentId" not in result:
            self.outcomes[str(tool_use)] = "completed"
        if result.get("tmux_pane_id") and (team := values.text(result.get("team_name"))):
            self.teams.setdefault(team, turn_began)

    def take_progress(self, progress: Progress, run: Json, parse: Parser) -> None:
        """A subagent that was cut off has no result to name it."""
        if member_of(progress.raw, b"agentId").decode("utf-8", "replace") not in self.by_task:
            row = parse(progress.raw)
            launch = {"tool_use": values.text(row.get("parentToolUseID")), **run}
            if agent_id := values.text(values.mapping(row.get("data")).get("agentId")):
                self.by_task.setdefault(agent_id, {**launch, "is_agent": True})


def may_name_a_task(result: bytes) -> bool:
    """For the row of a tool's result, without parsing it."""
    start = result.find(b'"toolUseResult"')
    if start < 0:
        return False
    has_id = result.find(b'Id"', start, result.rfind(b'"sessionId"', start)) >= 0
    return has_id or result.find(b'"totalDurationMs"', start) >= 0


def _status_by_error(result: Message) -> str:
    said = [str(each).removeprefix("Error: ") for each in (result.result_words, result.row.get("toolUseResult"))]
    return next((each for words in said for start, each in ERRORS_AFTER_START.items() if words.startswith(start)), "")


def _digest(task: str) -> str:
    """A task's words are never stored."""
    return f"{zlib.crc32(task.encode('utf-8', 'replace')):08x}"
