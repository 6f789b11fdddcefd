"""One subagent: its meta file, and the totals of its transcript as far as that has been read."""

from __future__ import annotations

import time

from .. import files, values
from .layout import meta_path_of
from .reader import Reader
from .rows import Rows
from .steps import Message, Request
from .totals import Totals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..context import Context
    from ..values import Json, Parser

HELPERS = ("aprompt_suggestion-", "acompact-", "aside_question-")  # Claude Code's own, not calls
FLUSH_WAIT_S = 0.6  # Claude Code writes rows a little after the event that they belong to
POLL_S = 0.02


class Agent:
    def __init__(self, agent_id: str, paths: list[str], rows: Rows, parse: Parser) -> None:
        """`paths` are the files behind `rows`, usually one. Any of them may be missing."""
        self.id = agent_id
        self.paths = paths
        self.path = paths[0]
        self.meta_path = meta_path_of(self.path)
        self.meta: Json = {}
        self.reader = Reader(rows, parse)
        self.totals = Totals()
        self.is_helper = agent_id.startswith(HELPERS)
        self.keeps: Callable[[Json], bool] | None = None  # if only some of its requests are wanted
        self.has_beginning = False  # whether the row that opens the call is here
        self.whole: Agent | None = None  # with its other files, once those have been looked for

    @classmethod
    def at(cls, path: str, agent_id: str, context: Context) -> Agent:
        agent = cls(agent_id, [path], Rows(path, context), context.parse)
        agent.read_meta()
        return agent

    def read_meta(self, known: Json | None = None) -> None:
        """A file that is missing or half written changes nothing."""
        forked_by = self._forked_by
        try:
            with files.open_regular(self.meta_path) as file:
                self.meta = {**(known or {}), **(values.parse(file.read()) or self.meta)}
        except (FileNotFoundError, NotADirectoryError):
            self.meta = known or self.meta
        if self._forked_by != forked_by:
            rows = Rows(self.path) if self.size else self.reader.rows
            self.reader, self.totals = Reader(rows, self.reader.parse, self._forked_by), Totals()

    def read(self, *, opening_only: bool = False) -> None:
        """Take in what the transcript has gained. The first response is enough to know the prompt and the skill."""
        for step in self.reader:
            if isinstance(step, Request) and step.is_inherited:  # it and all before it are the parent's
                self.totals, self.has_beginning = Totals(), True
                continue
            if isinstance(step, Request) and self.keeps and not self.keeps(step.row):
                continue
            if self.is_helper and isinstance(step, Message) and not step.is_unparsed_result and not step.results:
                self.totals, self.has_beginning = Totals(), True  # what comes before its prompt is the conversation's
            self.totals.add(step)
            if opening_only and self.totals.requests and (self.has_beginning or not self._forked_by):
                break
        self.totals.settle()
        if (own_id := values.text(self.first_row.get("agentId"))) and self.id.startswith(own_id):
            self.id = own_id  # the file may be a person's copy, such as `agent-1 (1).jsonl`
        self.has_beginning |= bool(self.first_row) and not self.first_row.get("parentUuid")

    def read_to_ending(self, until: float, last_request_tokens: int | None = None) -> None:
        """Read the transcript, waiting for its last rows until that time of day at the latest.

        A call that ran out of turns has no ending, so the size of its last request stands in for one.
        """
        until = min(until, time.time() + FLUSH_WAIT_S)
        while True:
            self.read()
            if self.may_have_ended:  # if more of that response is coming, it comes at once
                until = min(until, files.stat(self.path).changed + FLUSH_WAIT_S)
            if self.ending or self.totals.context_tokens == last_request_tokens or not self.path:
                return
            if time.time() >= until:
                return
            time.sleep(POLL_S)

    @property
    def size(self) -> int:
        return self.reader.rows.size

    @property
    def ending(self) -> str | None:
        return self.totals.ending

    @property
    def may_have_ended(self) -> bool:
        """Whether the last message is an answer that gives no stop reason."""
        last = self.totals.last
        return isinstance(last, Request) and last.is_placeholder and not last.tool_uses

    @property
    def is_short(self) -> bool:
        """Whether more was billed than the rows show."""
        return bool(
            self.totals.placeholders
            or self.totals.hides_requests
            or self.reader.unread
            or self.reader.torn_end
            or self.is_unrecognised
        )

    @property
    def is_unrecognised(self) -> bool:
        """Whether it has content but no usage that we can read: the sign of a new format."""
        has_no_messages = self.size and self.totals.time.started is None
        return not self.totals.requests and bool(self.reader.unread or self.reader.has_foreign_usage or has_no_messages)

    @property
    def first_row(self) -> Json:
        return self.totals.first.row if self.totals.first else {}

    @property
    def task(self) -> str:
        """The words that it was started with."""
        return self.totals.first.words if isinstance(self.totals.first, Message) else ""

    @property
    def home(self) -> str | None:
        """The session that its first row names, wherever the file lies now."""
        return values.text(self.first_row.get("sessionId"))

    @property
    def teammate_name(self) -> str | None:
        if self.task.startswith("<teammate-message"):
            return values.text(self.first_row.get("agentName") or self.meta.get("agentType"))
        return None

    @property
    def is_turn_of_teammate(self) -> bool:
        """Releases before `taskKind` start a new file for each turn, which repeats the earlier turns."""
        return self.task.startswith("<teammate-message") and "taskKind" not in self.meta and "/agent-" in self.path

    @property
    def _forked_by(self) -> str | None:
        return self.tool_use_id if self.meta.get("isFork") or self.meta.get("agentType") == "fork" else None

    @property
    def tool_use_id(self) -> str | None:
        return values.text(self.meta.get("toolUseId"))

    @property
    def parent_id(self) -> str | None:
        return values.text(self.meta.get("parentAgentId"))

    @property
    def workflow_id(self) -> str | None:
        above, _, run = self.path.rpartition("/")[0].rpartition("/")
        return run if above.endswith("/subagents/workflows") else None

    @property
    def asked(self) -> Json:
        """What the meta file keeps of the tool's input."""
        kind = (
            "spawnedAgentType" if self.teammate_name or "spawnedAgentType" in self.meta else "agentType"
        )  # else that is its name
        names = {"description": "description", "subagent_type": kind, "model": "model"}
        return {ours: self.meta[theirs] for ours, theirs in names.items() if values.text(self.meta.get(theirs))}

    @property
    def is_isolated(self) -> bool:
        """Whether it ran in a temporary worktree."""
        return bool(self.meta.get("worktreePath") or self.meta.get("worktreeCleanlyRemoved"))

    @property
    def is_finished(self) -> bool:
        return self.meta.get("finished") is True

    @property
    def gets_a_response(self) -> bool:
        """Whether a `PostToolUse` with its totals may follow. Old releases do not say."""
        shape = self.meta.get("requestShape")
        return shape is None or (shape == "foreground" and self.tool_use_id is not None)
