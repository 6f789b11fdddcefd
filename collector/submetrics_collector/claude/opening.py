"""The parts of an opening prompt, from the rows in which Claude Code records what it sent."""

from __future__ import annotations

import re

from .. import values
from ..log.breakdown import OPENING
from .steps import Addition

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..values import Json

    Piece = tuple[str, str, int]  # its part, its own name and its size

FILE_HEADER_BYTES = 70


def additions_in(row: Json, size: int = 0) -> Iterator[Addition]:
    """`size` is that of an attachment as it was sent, which has a frame around its pieces."""
    shape = values.mapping(row.get("shape"))
    pieces = list(_of_shape(shape) if shape else _of_attachment(values.mapping(row.get("attachment"))))
    whole = sum(own for _, _, own in pieces)
    for part, name, own in pieces if whole else [("system", "", 0)]:
        yield Addition(round(size * own / whole) if size and whole else own or size, f"{OPENING}:{part}", name)


def server_of(tool: str) -> str | None:
    return tool.split("__")[1] if tool.startswith("mcp__") else None


def _of_shape(shape: Json) -> Iterator[Piece]:
    yield "system", "", len(values.encode(shape.get("system")))
    yield "tools", "", 1
    for tool in values.mappings(shape.get("tools")):
        yield _of_tool(str(tool.get("name")), len(values.encode(tool)))


def _of_tool(name: str, size: int) -> Piece:
    return _of_server(server, size) if (server := server_of(name)) else ("tools", "", size)


def _of_server(name: str, size: int) -> Piece:
    """Under the name that its tools have."""
    return f"mcp:{re.sub('[^a-zA-Z0-9_-]', '_', name)[:128]}", "", size


def _of_attachment(attachment: Json) -> Iterator[Piece]:
    kind = str(attachment.get("type"))
    if kind == "instructions":
        for file in values.mappings(attachment.get("files")):
            path, part = str(file.get("path")), "memory" if "Mem" in str(file.get("type")) else "instructions"
            yield part, path, len(values.encode(file.get("content"))) + len(path) + FILE_HEADER_BYTES
    elif kind == "skill_listing":
        for entry in f"\n{attachment.get('content') or ''}".split("\n- ")[1:]:
            name = entry.split(maxsplit=1)[0].rstrip(":") if entry.strip() else ""
            yield "skills", name if name in _texts(attachment, "names") else "", len(values.encode(entry)) + 2
    elif kind == "agent_listing_delta":
        for name, line in zip(_texts(attachment, "addedTypes"), _texts(attachment, "addedLines")):
            yield "agents", name, len(line)
    elif kind == "deferred_tools_delta":
        for line in _texts(attachment, "addedLines"):
            part, name, size = _of_tool(line, len(line) + 2)
            yield "system" if part == "tools" else part, name, size  # `tools` is for their definitions
    elif kind == "mcp_instructions_delta":
        for name, block in zip(_texts(attachment, "addedNames"), _texts(attachment, "addedBlocks")):
            yield _of_server(name, len(block))
    elif kind.startswith("hook_"):
        yield "hooks", str(attachment.get("command") or attachment.get("hookName") or ""), 1


def _texts(attachment: Json, key: str) -> list[str]:
    return list(map(str, found)) if isinstance(found := attachment.get(key), list) else []
