"""A scripted Messages API on loopback that remembers what it billed to whom.

A prompt names its actor with a `<<marker>>`. The actor's next reply is the step of its
script numbered by the replies it has had since that marker.
"""

import itertools
import json
import random
import re
import select
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
ToolCall = tuple[str, Json]
SERIALS = itertools.count(1)  # a session can go on against another API, and no id repeats
MARKER = re.compile(r"<<([\w-]+)>>")


@dataclass
class Step:
    """One reply: tool calls (none ends the turn), or an HTTP error."""

    tools: list[ToolCall] = field(default_factory=list)
    usage: Json = field(default_factory=dict)
    error: int = 0
    wait_s: float = 0  # before the reply starts
    gap_s: float = 0  # after each content block, as a real stream has
    text: str = "ok"


Script = dict[str, list[Step | Callable[[Json], Step]]]


@dataclass
class Bill:
    actor: str | None
    agent_id: str | None
    model: str
    usage: Json


class FakeApi(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, script: Script, listener: socket.socket) -> None:
        super().__init__(listener.getsockname(), Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.script = script
        self.bills: list[Bill] = []
        self.requests: list[Json] = []
        self.random = random.Random(1)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A stopped subagent hangs up in the middle of its reply."""

    def next_step(self, request: Json) -> tuple[str | None, int, Step]:
        actor, replies, last_text = None, 0, ""
        for message in request["messages"]:
            if message["role"] == "assistant":
                replies += 1
                continue
            for text in texts(message):
                last_text = text if message["role"] == "user" else last_text
                if "<task-notification>" not in text and (found := MARKER.findall(text)):
                    actor, replies = found[-1], 0
        if not request.get("tools"):  # a side request, such as a title
            return None, 0, Step()
        is_compaction = "<summary>" in last_text and "<task-notification>" not in last_text
        steps = self.script.get(actor or "", [])
        step = Step() if is_compaction or replies >= len(steps) else steps[replies]
        return actor, replies, step(request) if callable(step) else step

    def response_headers(self) -> Json:
        return {}

    def draw_usage(self, replies: int) -> Json:
        written = self.random.randint(1000, 3000)
        return {
            "input_tokens": self.random.randint(3, 50),
            "output_tokens": self.random.randint(100, 900),
            "cache_read_input_tokens": 10_000 + 2000 * replies + self.random.randint(0, 999),
            "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
            "service_tier": "standard",
        }


def texts(message: Json) -> list[str]:
    content = message["content"]
    return [content] if isinstance(content, str) else [b["text"] for b in content if b["type"] == "text"]


def stream(message: Json, gap_s: float) -> Iterator[Json]:
    """The real API gives a placeholder output count first and the true one last."""
    opening = {"content": [], "stop_reason": None, "usage": {**message["usage"], "output_tokens": 1}}
    yield {"type": "message_start", "message": {**message, **opening}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
        time.sleep(gap_s)
    closing = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": closing, "usage": message["usage"]}
    yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    server: FakeApi

    def log_message(self, *args: Any) -> None:
        """Stay quiet."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.split("?")[0] != "/v1/messages":
            self.send_json(404, {})
            return
        self.server.requests.append(request)
        actor, replies, step = self.server.next_step(request)
        if select.select([self.connection], [], [], step.wait_s)[0]:
            return  # the caller hung up before the reply started
        if step.error:
            error = {"type": "invalid_request_error", "message": "scripted failure"}
            self.send_json(step.error, {"type": "error", "error": error})
            return

        serial = next(SERIALS)
        usage = self.server.draw_usage(replies) | step.usage
        agent_id = self.headers.get("x-claude-code-agent-id")
        self.server.bills.append(Bill(actor, agent_id, request["model"], usage))
        offered = {tool.get("name") for tool in request.get("tools", [])}
        content: list[Json] = [{"type": "text", "text": step.text}]
        for index, (tool, arguments) in enumerate(step.tools):
            name = "Task" if tool == "Agent" and "Task" in offered else tool
            content.append({"type": "tool_use", "id": f"toolu_{serial}_{index}", "name": name, "input": arguments})
        message = {
            "id": f"msg_{serial:04d}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": "tool_use" if step.tools else "end_turn",
            "stop_sequence": None,
            "usage": usage,
        }
        if not request.get("stream"):
            self.send_json(200, message)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        for name, value in {"request-id": f"req_{serial:04d}", **self.server.response_headers()}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for event in stream(message, step.gap_s):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def send_json(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
