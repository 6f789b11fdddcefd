"""Where a call came from: who asked for it, in which folder, in which run and for which skill."""

from __future__ import annotations

from .. import values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .agent import Agent
    from .conversation import Conversation
    from .event import Event
    from .session import Session

AGENT_WORKTREES = "/.claude/worktrees/agent-"


class Origin:
    def __init__(self, session: Session, agent: Agent, event: Event | None = None) -> None:
        """`event` must be about this subagent. It fills in what the files do not say."""
        conversation = session.conversation()
        caller = event.agent_id if event and event.tool_name else None
        self.parent_id = agent.parent_id or caller
        ancestors = _ancestors(session, agent.id, self.parent_id)
        root = ancestors[-1] if ancestors else agent
        launch = conversation.launches.get(root.workflow_id or root.id, {})
        dispatch = conversation.dispatches.get(root.tool_use_id or launch.get("tool_use", ""), {})

        asked = {**({} if ancestors else dispatch), **agent.asked, **(event.asked if event else {})}
        self.tag, self.description = split_tag(values.text(asked.get("description")))
        self.model = values.text(asked.get("model"))
        self.subagent_type = values.text(asked.get("subagent_type"))
        if event and not caller:
            self.subagent_type = self.subagent_type or event.agent_type

        cwd = agent.transcript.cwd or (event.cwd if event else None) or dispatch.get("cwd") or session.cwd
        if cwd and (AGENT_WORKTREES in cwd or any(each.is_isolated for each in (agent, *ancestors))):
            cwd = (dispatch.get("cwd") or root.transcript.cwd or cwd).partition(AGENT_WORKTREES)[0]
        self.cwd: str | None = cwd

        # A row carries the prompt that is current as it is written, so only the root's first is sure.
        prompt = launch.get("prompt") or root.transcript.prompt_id or (event.prompt_id if event else None)
        self.prompt_id, run_skill = _run(session, conversation, prompt)
        skills = (*(each.transcript.skill for each in (agent, *ancestors)), dispatch.get("skill"), launch.get("skill"))
        active = next(filter(None, skills), run_skill)
        inherited = (split_tag(values.text(each.meta.get("description")))[0] for each in ancestors)
        self.skill, self.attributed_by = _attribute(self.tag, next(filter(None, inherited), None), active)

        loaded = conversation.skill_folders
        own = [folder for each in (agent, *ancestors) for folder in each.transcript.skill_folders]
        self._loaded = [
            own,
            loaded.get(prompt or "", []),
            loaded.get(self.prompt_id or "", []),
            *reversed(loaded.values()),
        ]
        self._began = conversation.began.get(self.prompt_id or "") or root.transcript.started
        self._is_late = event is None

    def skill_version(self, project: str | None) -> str | None:
        if not self.skill or self._began is None:
            return None
        from . import skills

        folder = skills.folder_of(self.skill, self._loaded, list(filter(None, (self.cwd, project))))
        return folder and skills.version_of(folder, self._began, is_late=self._is_late)


def split_tag(description: str | None) -> tuple[str | None, str | None]:
    """`[commit] stage it` gives `commit` and `stage it`."""
    if description is None:
        return None, None
    tag, bracket, rest = description.lstrip().partition("]")
    if bracket and tag.startswith("[") and tag[1:].strip():
        return tag[1:].strip(), rest.strip()
    return None, description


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
        launch = conversation.launches.get(task, {})
        earlier, its_skill = launch.get("prompt"), launch.get("skill")
        if not earlier:
            root = (_ancestors(session, task, session.opening(task).parent_id) or [session.opening(task)])[-1]
            earlier, its_skill = root.transcript.prompt_id, its_skill or root.transcript.skill
        prompt, skill = earlier or prompt, skill or its_skill or conversation.last_skills.get(earlier or "")
    return prompt, skill


def _attribute(tag: str | None, inherited_tag: str | None, active: str | None) -> tuple[str | None, str | None]:
    name = tag or inherited_tag
    if name is None:
        return active, "claude-code" if active else None
    if active and active.endswith(f":{name}"):  # one skill, one name
        name = active
    return name, "tag" if tag else "parent"
