"""Writing the files and events of a session, in the shape that Claude Code gives them."""

import itertools
import json
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]
NAMES_IN_TOTAL = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_input_tokens": "cacheReadInputTokens",
    "cache_creation_input_tokens": "cacheCreationInputTokens",
}


def usage(fresh: int = 10, output: int = 200, read: int = 10_000, written: int = 1000, **more: object) -> Json:
    counts = {"input_tokens": fresh, "output_tokens": output}
    return counts | {"cache_read_input_tokens": read, "cache_creation_input_tokens": written, **more}


def append_rows(path: Path, *rows: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


@dataclass
class MadeUpSession:
    claude_folder: Path
    id: str
    cwd: str = "/home/demo/shop"
    prompt: str = "prompt-1"
    now: float = field(default_factory=time.time)
    branch: str | None = None

    @property
    def path(self) -> Path:
        return self.claude_folder / "projects" / self.cwd.replace("/", "-") / f"{self.id}.jsonl"

    @property
    def folder(self) -> Path:
        return self.path.with_suffix("") / "subagents"

    def event(self, name: str, **fields: object) -> Json:
        common = {"session_id": self.id, "transcript_path": str(self.path), "cwd": self.cwd}
        return {"hook_event_name": name, **common, **fields}

    def start(
        self,
        agent_id: str,
        description: str | None,
        model: str = "claude-sonnet-5-6",
        task: str | None = "Do the work.",
        **meta: object,
    ) -> "MadeUpAgent":
        agent = MadeUpAgent(self, agent_id, model, self.now)
        agent.meta = {"agentType": "general-purpose", "description": description, "toolUseId": f"toolu_{agent_id}"}
        agent.note(**{"requestShape": "background", **meta})
        if task:
            agent.hear(task)
        return agent

    def write_total(self, started: float, by_model: Mapping[str, Sequence[Json]]) -> None:
        """Claude Code's own total of these requests, as it writes it on leaving the session."""
        totals = {
            model: {theirs: sum(used[name] for used in requests) for name, theirs in NAMES_IN_TOTAL.items()}
            for model, requests in by_model.items()
        }
        append_rows(
            self.path,
            {"type": "cost-state", "sessionId": self.id, "startTime": int(started * 1000), "modelUsage": totals},
        )

    def write_title(self, title: str, *, is_users: bool = False) -> None:
        kind, key = ("custom-title", "customTitle") if is_users else ("ai-title", "aiTitle")
        append_rows(self.path, {"type": kind, key: title, "sessionId": self.id})

    def main(self, model: str = "claude-opus-5-6", **on_every_row: object) -> "MadeUpAgent":
        """The main conversation."""
        return MadeUpAgent(self, "main", model, self.now, on_every_row={"isSidechain": False, **on_every_row})


@dataclass
class MadeUpAgent:
    session: MadeUpSession
    id: str
    model: str
    now: float
    meta: Json = field(default_factory=dict)
    on_every_row: Json | None = None  # only for rows of the main transcript
    last_row: str | None = None
    last_tool_use: str | None = None
    serials: "itertools.count[int]" = field(default_factory=itertools.count)

    @property
    def path(self) -> Path:
        return self.session.path if self.on_every_row else self.session.folder / f"agent-{self.id}.jsonl"

    def note(self, **meta: object) -> None:
        self.meta |= meta
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.with_suffix(".meta.json").write_text(json.dumps(self.meta), encoding="utf-8")

    def row(self, kind: str, message: Json, **fields: object) -> Json:
        timestamp = datetime.fromtimestamp(self.now, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        place = {"timestamp": timestamp, "cwd": self.session.cwd, "sessionId": self.session.id}
        place |= {"gitBranch": self.session.branch} if self.session.branch else {}
        chain = {"parentUuid": self.last_row, **(self.on_every_row or {"isSidechain": True, "agentId": self.id})}
        self.last_row = str(uuid.uuid5(uuid.NAMESPACE_OID, ascii((self.session.id, self.id, self.last_row))))
        return {**chain, "message": {"role": kind, **message}, "type": kind, "uuid": self.last_row, **place, **fields}

    def hear(self, content: str | list[Json], **fields: object) -> None:
        append_rows(self.path, self.row("user", {"content": content}, **{"promptId": self.session.prompt, **fields}))

    def respond(
        self, used: Json, stop_reason: str | None, seconds: float = 1, tool: Json | None = None, **fields: object
    ) -> None:
        """One response, written as one row for each of its content blocks."""
        self.now += seconds
        serial = f"{self.session.id}_{self.id}_{next(self.serials)}"
        blocks: list[Json] = [{"type": "text", "text": "ok"}]
        if stop_reason == "tool_use":
            blocks.append({"type": "tool_use", "id": f"toolu_{serial}", "name": "Bash", "input": {}, **(tool or {})})
            self.last_tool_use = blocks[-1]["id"]
        message = {"id": f"msg_{serial}", "model": self.model, "stop_reason": stop_reason, "usage": used}
        fields = {"requestedModel": self.model, **fields}
        rows = (
            self.row("assistant", {**message, "content": [block]}, apiBlockIndex=index, **fields)
            for index, block in enumerate(blocks)
        )
        append_rows(self.path, *rows)

    def get_result(self, result: str = "done", **fields: object) -> None:
        self.hear([{"tool_use_id": self.last_tool_use, "type": "tool_result", "content": result}], **fields)

    def work(self, requests: Sequence[Json], seconds: float = 1, result: str = "done", **fields: Any) -> None:
        for used in requests:
            self.respond(used, "tool_use", seconds, **fields)
            self.get_result(result)

    def finish(self, used: Json, seconds: float = 1, **fields: Any) -> Json:
        """Give the final answer, and return the event that follows it."""
        self.respond(used, "end_turn", seconds, **fields)
        return self.stop_event()

    def ask(self, prompt: str, words: str = "Go.", **fields: object) -> None:
        """The person's next prompt in the main conversation."""
        self.session.prompt, self.now = prompt, max(self.now, self.session.now) + 1
        self.session.now = self.now
        self.hear(words, **{"origin": {"kind": "human"}, "turnPromptId": prompt, **fields})

    def load_skill(self, folder: Path, text: str = "Do it.") -> None:
        self.hear([{"type": "text", "text": f"Base directory for this skill: {folder}\n\n{text}"}], isMeta=True)

    def launch(self, agent: "MadeUpAgent", used: Json, **fields: Any) -> None:
        """The request that starts this subagent in the background, and the tool's result."""
        asked = {"description": agent.meta["description"], "subagent_type": agent.meta["agentType"]}
        self.respond(used, "tool_use", tool={"id": agent.meta["toolUseId"], "name": "Agent", "input": asked}, **fields)
        self.get_result(toolUseResult={"status": "async_launched", "agentId": agent.id})

    def hear_of(self, agent: "MadeUpAgent") -> None:
        """The notification of a subagent's end, which starts a turn."""
        self.now = max(self.now, agent.now)
        words = f"<task-notification>\n<task-id>{agent.id}</task-id>\n<status>completed</status>"
        self.ask(f"after-{agent.id}", words, origin={"kind": "task-notification"})

    def fail(self) -> None:
        message = {"model": "<synthetic>", "stop_reason": "stop_sequence", "content": "API Error: 529"}
        append_rows(self.path, self.row("assistant", message, isApiErrorMessage=True))

    def stop_event(self) -> Json:
        agent = {"agent_id": self.id, "agent_type": self.meta.get("agentType")}
        return self.session.event("SubagentStop", **agent, agent_transcript_path=str(self.path))
