"""A session's work, as the fold classifies it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json
    from .agent import Agent


class Item:
    def __init__(self, name: str, size: int, records: list[Json], *, has_ended: bool = True) -> None:
        self.name = name  # its id in this session's files
        self.size = size  # how much of its transcript it covers
        self.records = records  # the last has its totals so far. There are none for a file that holds no work
        self.has_ended = has_ended

    @property
    def record(self) -> Json:
        return self.records[-1]

    @property
    def may_be_logged_elsewhere(self) -> bool:
        """Whether its files do not tell which session started it."""
        return False


class Call(Item):
    """Its record names the session that started it, which may be another."""

    own: Agent  # by its file in this session alone
    whole: Agent
    is_unreadable = False

    def last_ran_in(self, session_id: str) -> bool:
        """Else that session has only a copy of it."""
        last = self.own.totals.last
        return last is None or last.row.get("sessionId") in (None, session_id)

    @property
    def may_be_logged_elsewhere(self) -> bool:
        return bool(self.whole.size and not self.whole.has_beginning) or self.record["session"] == self.name


class AbsentCall(Item):
    """It has no transcript. It counts for the session that the stretch which started it counts for."""

    stretch: str
    may_be_logged_elsewhere = True


class Stretch(Item):
    turn_id: str | None  # the prompt or notification that it answers
    rank: tuple[bool, float, str]  # among the copies of a stretch, the original has the lowest


class Work:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.absent_calls: list[AbsentCall] = []
        self.helpers: list[Item] = []  # what Claude Code spent for itself, in releases that gave it a transcript
        self.stretches: list[Stretch] = []
        self.totals: list[Item] = []  # Claude Code's own
        self.turn: Json = {}  # the `turn_id`, `skill` and `prompt_id` of the turn under way
        self.title: str | None = None
        self.teams: dict[str, float] = {}  # those that it has teammates in panes for, and since when
        self.remnants: set[str] = set()  # the ids that the rest of a logged stretch has once its start is gone
        self.copies: set[str] = set()  # the stretches that are for sure another session's

    def add_subagent(self, item: Item) -> None:
        if isinstance(item, Call):
            self.calls.append(item)
        else:
            self.helpers.append(item)
