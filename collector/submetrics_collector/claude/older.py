"""The layouts of Claude Code 1.0 and 2.0, which only a backfill meets."""

from __future__ import annotations

from .. import values
from .agent import Agent
from .rows import Rows, StoredRows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .layout import SessionFiles


def inline_agents(session: SessionFiles, parse: values.Parser) -> list[Agent]:
    """1.0 keeps subagents' rows in the main transcript. They have no id, so each is named by its first row."""
    opening = session.opening_row(session.path)
    if not opening or not str(opening.get("version", "1.")).startswith(("0.", "1.", "2.0.")):
        return []
    chains: dict[str, StoredRows] = {}
    roots: dict[object, str] = {}
    for raw in Rows(session.path):
        row = parse(raw) if b'"isSidechain":true' in raw or b'"isSidechain": true' in raw else {}
        if row.get("isSidechain") is True and (uuid := values.text(row.get("uuid"))):
            root = roots[uuid] = roots.get(values.text(row.get("parentUuid")), uuid)
            chains.setdefault(root, StoredRows()).stored.append(raw)
    return [Agent(root, [session.path or ""], rows, parse) for root, rows in chains.items()]
