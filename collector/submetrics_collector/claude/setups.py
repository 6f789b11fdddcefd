"""Which version of its skill some work ran under, and whether anything chose its model."""

from __future__ import annotations

from .skill_hashes import versions_of
from .skills import Definitions, header_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .origin import Origin
    from .session import Session


def setup_fields(session: Session, origin: Origin, meta: Json, *, is_late: bool) -> Json:
    """`meta` is a subagent's. `is_late` means that the work did not end just now, so its files are checked more."""
    defined = Definitions(session.context, list(filter(None, (origin.cwd, origin.project))))
    names_no_model = meta.get("modelNotNamed") is True and meta.get("pickedEffortModel", meta.get("model")) == meta.get(
        "model"
    )
    is_custom = meta.get("isBuiltIn") is False
    needs_file = origin.skill or (names_no_model and is_custom)
    agent_file = defined.agent_file(origin.subagent_type) if origin.subagent_type and needs_file else None
    # `modelNotNamed` is about the call alone. The agent's definition may still name a model.
    inherits = names_no_model and (
        not is_custom or (agent_file and header_value(agent_file, "model") in (None, "inherit"))
    )
    version, setup = _versions(session, origin, defined, agent_file, is_late=is_late)
    return {"skill_version": version, "skill_setup": setup, "model_inherited": inherits or None}


def _versions(
    session: Session, origin: Origin, defined: Definitions, agent_file: str | None, *, is_late: bool
) -> tuple[str | None, str | None]:
    conversation = session.conversation()
    began = conversation.began.get(origin.prompt_id or "") or origin.started
    if not origin.skill or began is None:
        return None, None
    loaded, prompts = conversation.skill_folders, (origin.turn_id or "", origin.prompt_id or "")
    groups = [list(origin.skill_texts), *(loaded.get(each, []) for each in prompts), *reversed(loaded.values())]
    if not (folder := defined.folder_of(origin.skill, groups)):
        return None, None
    version, setup = versions_of(folder, agent_file, began, is_late=is_late)
    texts = origin.skill_texts.get(folder), *(conversation.skill_texts.get((each, folder)) for each in prompts)
    if not version and (text := next(filter(None, texts), None)) and session.context.recall_version:
        version = session.context.recall_version(folder, text, began)
    return version, setup
