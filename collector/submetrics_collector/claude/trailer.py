"""The figures that old releases put at the end of the `Agent` tool's text. The hook reads them too."""

from __future__ import annotations

import re

FIGURE = r"\b(\w+): *(\d{1,15})\b"


def trailer_of(words: str) -> dict[str, object]:
    """The answer may quote a trailer, so only the last one counts."""
    before, tag, trailer = words.rpartition("<usage>")
    last_lines = (line for line in words.rstrip().splitlines()[-3:] if not re.sub(FIGURE, "", line).strip(" \t,;()[]"))
    trailer = trailer.partition("</usage>")[0] if tag else "\n".join(last_lines)
    figures = {name: int(figure) for name, figure in re.findall(FIGURE, trailer)}
    named = re.match(r"agentId: (\w+)", before.rstrip().rpartition("\n")[2])
    found = {
        "totalTokens": figures.get("total_tokens", figures.get("subagent_tokens")),
        "totalDurationMs": figures.get("duration_ms"),
        "agentId": named and named[1],
    }
    return {name: value for name, value in found.items() if value is not None}
