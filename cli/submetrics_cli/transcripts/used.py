"""The MCP servers, skills and agents that any work of a period used. What one skill ignores, another may need."""

import re

from submetrics_collector import files
from submetrics_ledger.filters import Filters
from submetrics_ledger.index.query import Query

from .finding import Transcripts
from .itemised import Item

MOST_CALLS = 2000  # the latest, so that a long period takes no longer
SERVER = re.compile(rb'tool:mcp__([^"]+?)__')
LOADED_SKILL = re.compile(rb'"skill": ?"/?([^"]+)"')


def used_in(logged: Query, filters: Filters) -> set[Item]:
    """By their part and name. Of the filters, only the period counts."""
    period, transcripts = logged.filtered(Filters(since=filters.since, until=filters.until)), Transcripts()
    used = {(part, name) for part, key in (("skills", "skill"), ("agents", "type")) for name in period.names(key)}
    for call in period.calls("time", MOST_CALLS):
        causes = b"".join(bytes(part.causes) for part in call.parts)
        used.update(("mcp", name.decode(errors="replace")) for name in SERVER.findall(causes))
        if call.kind == "subagent" and b'"tool:Skill"' in causes:  # its line does not name the skills that it loaded
            loaded = (name for each in transcripts.of([call]) for name in LOADED_SKILL.findall(files.read(each.path)))
            used.update(("skills", name.decode(errors="replace")) for name in loaded)
    return used
