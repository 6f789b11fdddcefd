"""Which skill is active, in a transcript whose rows do not say."""

from __future__ import annotations

from .. import values
from . import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .steps import Message, Request

BUILT_IN_PROMPTS = ("init", "insights", "pr-comments", "security-review", "statusline")  # they load a text too
# Many people have a command of their own with this name.
BUILT_IN_REVIEW = "You are an expert code reviewer. Follow these steps: 1. If no PR number is provided"


class Inference:
    """A skill begins when it is typed or called, and lasts until the next prompt. Its attributes are plain data."""

    def __init__(self) -> None:
        self.active: str | None = None
        self.typed: str | None = None  # it is a skill if its text follows
        self.called: dict[str, str] = {}  # by tool use, until the result says whether it loaded
        self.is_needed = True  # until a row shows that its release names skills
        self.names: set[str] = set()  # of the skills that we inferred, and Claude Code never named

    def skill_of(self, request: Request) -> str | None:
        if named := request.skill:
            self.is_needed, self.called = False, {}
            self.names.discard(named)
        if not self.is_needed:
            return named
        for use in (each for each in request.tool_uses if each.get("name") == "Skill"):
            given = values.mapping(use.get("input"))
            if name := _name_in(given.get("skill") or given.get("command")):  # 2.0 has the second
                self.called[str(use.get("id"))] = name
        if self.active:
            self.names.add(self.active)
        return self.active

    def take(self, message: Message) -> None:
        typed, self.typed, words = self.typed, None, message.words
        for result in message.results:
            name = self.called.pop(str(result.get("tool_use_id")), None)
            is_forked = values.mapping(message.row.get("toolUseResult")).get("status") == "forked"
            if name and not result.get("is_error") and not is_forked:
                self.active = self.typed = name
        if message.is_prompt:
            self.active, self.called = None, {}
            if words.lstrip().startswith("<command-"):  # else it only quotes one
                self.typed = _name_in(messages.tagged(words, "command-name"))
        elif typed and message.row.get("isMeta") and not words.startswith("<local-command"):
            self.active = None if _is_built_in(typed, words) else typed


def _is_built_in(name: str, loaded: str) -> bool:
    if name == "review":
        return " ".join(loaded[:200].split()).startswith(BUILT_IN_REVIEW)
    return name in BUILT_IN_PROMPTS and not messages.loaded_skill(loaded)


def _name_in(given: object) -> str | None:
    return values.text(given.strip().lstrip("/")) if isinstance(given, str) else None
