"""Where a call came from: who asked for it, in which folder, in which run and for which skill."""

from __future__ import annotations

from .. import values
from ..log.names import is_a_name, is_called, split_tag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..values import Json
    from .agent import Agent
    from .conversation import Conversation
    from .event import Event
    from .session import Session

AGENT_WORKTREES = "/.claude/worktrees/agent-"


class Origin:
    parent_id: str | None = None
    tag: str | None = None
    description: str | None = None
    model: str | None = None  # the one that was asked for
    subagent_type: str | None = None
    cwd: str | None = None
    project: str | None = None
    branch: str | None = None
    pr: str | None = None
    prompt_id: str | None = None
    skill: str | None = None
    attributed_by: str | None = None
    turn_id: str | None = None  # the prompt or notification that it began under
    started: float | None = None

    def __init__(self) -> None:
        self.skill_texts: dict[str, str] = {}  # of the skills that the subagent loaded itself, by their folder

    def fields(self) -> Json:
        same = ("description", "subagent_type", "cwd", "project", "branch", "pr", "prompt_id", "attributed_by")
        renamed = {"parent_agent_id": self.parent_id, "skill": self.tag, "attributed_skill": self.skill}
        return {**renamed, **{name: getattr(self, name) for name in same}}


def origin_of_stretch(session: Session, stretch: Json) -> Origin:
    origin = run_of_stretch(session, stretch)
    origin.cwd, origin.project, origin.branch, origin.pr = (stretch[key] for key in ("cwd", "project", "branch", "pr"))
    origin.turn_id, origin.started = stretch["prompt"], stretch["started"]
    return origin


def run_of_stretch(session: Session, stretch: Json) -> Origin:
    """With only its prompt and its skill."""
    origin, conversation = Origin(), session.conversation()
    origin.prompt_id, run_skill = _run(session, conversation, stretch["prompt"])
    # A turn that a subagent's notification starts belongs to that subagent's skill, which may be a tag.
    launch = conversation.launches.by_task.get(conversation.notifications.get(stretch["prompt"], ""), {})
    tag, _ = split_tag(conversation.launches.dispatches.get(launch.get("tool_use", ""), {}).get("description"))
    origin.skill, origin.attributed_by = _attribute(
        None, None if stretch["skill"] else tag, stretch["skill"] or run_skill, conversation
    )
    return origin


def origin_of(session: Session, agent: Agent, event: Event | None = None) -> Origin:
    """`event` must be about this subagent. It fills in what the files do not say."""
    origin, conversation = Origin(), session.conversation()
    caller = event.agent_id if event and event.tool_name else None
    origin.parent_id = agent.parent_id or caller
    ancestors = _ancestors(session, agent.id, origin.parent_id)
    lineage = [agent, *ancestors]
    root = lineage[-1]
    launch = conversation.launches.of(root)
    dispatch = conversation.launches.dispatches.get(root.tool_use_id or launch.get("tool_use", ""), {})

    asked = {**({} if ancestors else dispatch), **agent.asked, **(event.asked if event else {})}
    origin.tag, origin.description = split_tag(values.text(asked.get("description")))
    origin.model = values.text(asked.get("model"))
    origin.subagent_type = values.text(asked.get("subagent_type")) or (
        event.agent_type if event and not caller else None
    )

    cwd = agent.totals.cwd or (event.cwd if event else None) or dispatch.get("cwd") or session.files.cwd
    if cwd and (AGENT_WORKTREES in cwd or any(each.is_isolated for each in lineage)):
        cwd = (dispatch.get("cwd") or root.totals.cwd or cwd).partition(AGENT_WORKTREES)[0]
    origin.cwd, origin.project = cwd, session.repository_of(cwd)

    # A row carries the prompt that is current as it is written, so only the root's first is sure.
    prompt = launch.get("prompt") or root.totals.prompt_id or (event.prompt_id if event else None)
    origin.prompt_id, run_skill = _run(session, conversation, prompt)
    candidates = (*(each.totals.skill for each in lineage), dispatch.get("skill"), launch.get("skill"), run_skill)
    inherited = (split_tag(values.text(each.meta.get("description")))[0] for each in ancestors)
    origin.skill, origin.attributed_by = _attribute(origin.tag, _first(inherited), _first(candidates), conversation)

    origin.branch = values.text(root.first_row.get("gitBranch")) or dispatch.get("branch")
    if conversation.stretches.pull_request.seen:
        turn = (
            part for each in conversation.stretches.all if each["prompt"] == prompt for part in (*each["parts"], each)
        )
        origin.pr = _first(part["pr"] for part in turn if origin.branch in (None, part["branch"]))
    origin.skill_texts = {folder: text for each in lineage for folder, text in each.totals.skill_texts.items()}
    origin.turn_id, origin.started = prompt, root.totals.time.started
    return origin


def _first(names: Iterable[str | None]) -> str | None:
    return next(filter(None, names), None)


def _ancestors(session: Session, agent_id: str, parent_id: str | None) -> list[Agent]:
    """Nearest first."""
    found: dict[str, Agent] = {}
    while parent_id and parent_id != agent_id and parent_id not in found:
        found[parent_id] = session.opening(parent_id)
        parent_id = found[parent_id].parent_id
    return list(found.values())


def _run(session: Session, conversation: Conversation, prompt: str | None) -> tuple[str | None, str | None]:
    """Follow notifications back to the person's prompt, picking up the skill that they cleared."""
    skill, seen = None, set()
    while prompt in conversation.notifications and prompt not in seen:
        seen.add(prompt)
        task = conversation.notifications[prompt]
        launch = conversation.launches.by_task.get(task, {})
        earlier, its_skill = launch.get("prompt"), launch.get("skill")
        if not earlier:
            root = (_ancestors(session, task, session.opening(task).parent_id) or [session.opening(task)])[-1]
            earlier, its_skill = root.totals.prompt_id, its_skill or root.totals.skill
        prompt, skill = earlier or prompt, skill or its_skill or conversation.last_skills.get(earlier or "")
    return prompt, skill


def _attribute(
    tag: str | None, inherited_tag: str | None, active: str | None, conversation: Conversation
) -> tuple[str | None, str | None]:
    if tag and not is_a_name(tag) and (inherited_tag or active):  # such as [1/3]
        tag = None
    name = tag or inherited_tag
    if name is None or (active and not is_a_name(name)):
        return active, active and ("inferred" if active in conversation.inference.names else "claude-code")
    if active and is_called(active, name):  # one skill, one name
        name = active
    return name, "tag" if tag else "parent"
