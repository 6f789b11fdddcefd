"""Where a call came from: who asked for it, in which folder, in which run and for which skill."""

from __future__ import annotations

from .. import values
from .messages import is_called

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
    skill_version: str | None = None
    skill_setup: str | None = None
    is_late = False  # worked out from the files alone, some time after the work

    _agent_file: str | None = None  # empty once it is known that there is none

    @property
    def folders(self) -> list[str]:
        """Where its skill and its type of subagent may be defined."""
        return list(filter(None, (self.cwd, self.project)))

    @property
    def is_by_tag(self) -> bool:
        return self.attributed_by != "claude-code"

    def agent_file(self) -> str | None:
        """The file that defines its type. It is looked for once."""
        from . import skills

        if self._agent_file is None:
            self._agent_file = (self.subagent_type and skills.agent_file(self.subagent_type, self.folders)) or ""
        return self._agent_file or None

    def fields(self) -> Json:
        same = ("description", "subagent_type", "cwd", "project", "branch", "pr", "prompt_id", "attributed_by")
        renamed = {"parent_agent_id": self.parent_id, "skill": self.tag, "attributed_skill": self.skill}
        return {**renamed, **{name: getattr(self, name) for name in (*same, "skill_version", "skill_setup")}}


def origin_of_stretch(session: Session, stretch: Json, *, is_late: bool) -> Origin:
    origin = run_of_stretch(session, stretch)
    origin.is_late, origin.cwd, origin.branch, origin.pr = is_late, stretch["cwd"], stretch["branch"], stretch["pr"]
    origin.project = session.repository_of(origin.cwd)
    _find_version(origin, session, stretch["prompt"], stretch["started"], {})
    return origin


def run_of_stretch(session: Session, stretch: Json) -> Origin:
    """With only its prompt and its skill."""
    origin, conversation = Origin(), session.conversation()
    origin.prompt_id, run_skill = _run(session, conversation, stretch["prompt"])
    # A turn that a subagent's notification starts belongs to that subagent's skill, which may be a tag.
    launch = conversation.launches.get(conversation.notifications.get(stretch["prompt"], ""), {})
    tag, _ = split_tag(conversation.dispatches.get(launch.get("tool_use", ""), {}).get("description"))
    origin.skill, origin.attributed_by = _attribute(
        None, None if stretch["skill"] else tag, stretch["skill"] or run_skill
    )
    return origin


def origin_of(session: Session, agent: Agent, event: Event | None = None) -> Origin:
    """`event` must be about this subagent. It fills in what the files do not say."""
    origin, conversation = Origin(), session.conversation()
    origin.is_late = event is None
    caller = event.agent_id if event and event.tool_name else None
    origin.parent_id = agent.parent_id or caller
    ancestors = _ancestors(session, agent.id, origin.parent_id)
    lineage = [agent, *ancestors]
    root = lineage[-1]
    launch = conversation.launch_of(root)
    dispatch = conversation.dispatches.get(root.tool_use_id or launch.get("tool_use", ""), {})

    asked = {**({} if ancestors else dispatch), **agent.asked, **(event.asked if event else {})}
    origin.tag, origin.description = split_tag(values.text(asked.get("description")))
    origin.model = values.text(asked.get("model"))
    origin.subagent_type = values.text(asked.get("subagent_type")) or (
        event.agent_type if event and not caller else None
    )

    cwd = agent.totals.cwd or (event.cwd if event else None) or dispatch.get("cwd") or session.cwd
    if cwd and (AGENT_WORKTREES in cwd or any(each.is_isolated for each in lineage)):
        cwd = (dispatch.get("cwd") or root.totals.cwd or cwd).partition(AGENT_WORKTREES)[0]
    origin.cwd, origin.project = cwd, session.repository_of(cwd)

    # A row carries the prompt that is current as it is written, so only the root's first is sure.
    prompt = launch.get("prompt") or root.totals.prompt_id or (event.prompt_id if event else None)
    origin.prompt_id, run_skill = _run(session, conversation, prompt)
    candidates = (*(each.totals.skill for each in lineage), dispatch.get("skill"), launch.get("skill"), run_skill)
    inherited = (split_tag(values.text(each.meta.get("description")))[0] for each in ancestors)
    origin.skill, origin.attributed_by = _attribute(origin.tag, _first(inherited), _first(candidates))

    origin.branch = values.text(root.first_row.get("gitBranch"))
    if conversation.stretches.pr:
        origin.pr = _first(each["pr"] for each in conversation.stretches.all if each["prompt"] == prompt)
    own = {folder: text for each in lineage for folder, text in each.totals.skill_texts.items()}
    _find_version(origin, session, prompt, root.totals.time.started, own)
    return origin


def _find_version(
    origin: Origin, session: Session, prompt: str | None, started: float | None, own: dict[str, str]
) -> None:
    """`own` holds the skills that the subagent loaded itself: their text by their folder."""
    conversation = session.conversation()
    began = conversation.began.get(origin.prompt_id or "") or started
    if not origin.skill or began is None:
        return
    from . import skills, versions

    loaded, prompts = conversation.skill_folders, (prompt or "", origin.prompt_id or "")
    groups = [list(own), *(loaded.get(each, []) for each in prompts), *reversed(loaded.values())]
    if not (folder := skills.folder_of(origin.skill, groups, origin.folders)):
        return
    origin.skill_version, origin.skill_setup = versions.versions_of(
        folder, origin.agent_file(), began, is_late=origin.is_late
    )
    text = own.get(folder) or _first(conversation.skill_texts.get((each, folder)) for each in prompts)
    if not origin.skill_version and text and session.recall_version:
        origin.skill_version = session.recall_version(folder, text, began)


def _first(names: Iterable[str | None]) -> str | None:
    return next(filter(None, names), None)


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
            earlier, its_skill = root.totals.prompt_id, its_skill or root.totals.skill
        prompt, skill = earlier or prompt, skill or its_skill or conversation.last_skills.get(earlier or "")
    return prompt, skill


def _attribute(tag: str | None, inherited_tag: str | None, active: str | None) -> tuple[str | None, str | None]:
    if tag and not is_a_name(tag) and (inherited_tag or active):  # such as [1/3]
        tag = None
    name = tag or inherited_tag
    if name is None or (active and not is_a_name(name)):
        return active, "claude-code" if active else None
    if active and is_called(active, name):  # one skill, one name
        name = active
    return name, "tag" if tag else "parent"


def is_a_name(tag: str) -> bool:
    return tag[0].isalnum() and any(map(str.isalpha, tag)) and all(each.isalnum() or each in "-_.:" for each in tag)
