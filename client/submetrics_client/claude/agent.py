"""One subagent's files: its transcript, and the meta file beside it."""

from __future__ import annotations

import time

from .. import files, values
from .transcript import Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json

FLUSH_WAIT_S = 0.6  # Claude Code writes rows a little after the event that they belong to
POLL_S = 0.02


class Agent:
    def __init__(self, agent_id: str, path: str | None) -> None:
        """`path` is the transcript's. Either file may be missing."""
        self.id = agent_id
        self.path = path or ""
        self.meta_path = self.path and self.path.removesuffix(".jsonl") + ".meta.json"
        self.meta = values.parse(files.read(self.meta_path))
        self.transcript = Transcript(path, self._forked_by)

    def read_meta(self) -> None:
        """For a subagent that is followed as it runs. A file that is half written changes nothing."""
        forked_by = self._forked_by
        self.meta = values.parse(files.read(self.meta_path)) or self.meta
        if self._forked_by != forked_by:
            self.transcript = Transcript(self.path, self._forked_by)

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
        names = {"description": "description", "subagent_type": "agentType", "model": "model"}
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

    def read_to_ending(self, until: float, last_request_tokens: int | None = None) -> None:
        """Read the transcript, waiting for its last rows until that time of day at the latest.

        A call that ran out of turns has no ending, so the size of its last request stands in for one.
        """
        until = min(until, time.time() + FLUSH_WAIT_S)
        while True:
            self.transcript.read()
            if self.transcript.may_have_ended:  # if more of that response is coming, it comes at once
                until = min(until, files.stat(self.path)[1] + FLUSH_WAIT_S)
            is_whole = self.transcript.ending or self.transcript.context_tokens == last_request_tokens
            if is_whole or not self.path or time.time() >= until:
                return
            time.sleep(POLL_S)
