"""Which of a prompt's work makes up a skill's run.

Reports, the budget and the status line share this rule. For the last one's sake it imports nothing.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Protocol, TypeVar

    class Work(Protocol):
        @property
        def agent_id(self) -> str | None: ...
        @property
        def parent_agent_id(self) -> str | None: ...
        @property
        def prompt_id(self) -> str | None: ...
        @property
        def skill(self) -> str | None: ...
        @property
        def is_by_tag(self) -> bool: ...

    W = TypeVar("W", bound=Work)


def run_among(work: Sequence[W], is_the_skill: Callable[[str | None], bool]) -> list[W]:
    """`work` is all of one prompt's, in the order in which it began.

    A run has the skill's own work, and what that started. If Claude Code had the skill active, the run also has all
    that began later, which is how it includes the skills that it calls. It never has the work of its caller.
    """
    own = [index for index, each in enumerate(work) if is_the_skill(each.skill)]
    if not own:
        return []
    # Without a prompt id, later work may be for another prompt.
    was_active = any(work[index].prompt_id and not work[index].is_by_tag for index in own)
    if not was_active and not any(each.parent_agent_id for each in work):
        return [work[index] for index in own]
    callers = {each.skill for each in work[: own[0]] if each.skill and not each.is_by_tag}
    places = {each.agent_id: index for index, each in enumerate(work) if each.agent_id}

    def belongs(index: int) -> bool:
        seen = set()
        while not is_the_skill(work[index].skill):
            seen.add(index)
            parent = places.get(work[index].parent_agent_id or "", index)
            if parent in seen:
                return was_active and index > own[0] and work[index].skill not in callers
            index = parent
        return True

    return [each for index, each in enumerate(work) if belongs(index)]
