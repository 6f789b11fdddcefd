"""The files, commands and pieces of the opening that cost most, over many transcripts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from submetrics_collector import values
from submetrics_collector.claude.messages import AGENT_TOOLS
from submetrics_collector.claude.opening import server_of
from submetrics_collector.claude.prompt import is_opening
from submetrics_collector.claude.steps import Addition
from submetrics_ledger.cost import Cost
from submetrics_ledger.index.query import Query

from .finding import Transcript, Transcripts
from .itemised import Item, Json, Namer, itemised

TARGETS = ("file_path", "notebook_path", "command", "pattern", "url", "query", "path", "description", "skill")
MOST_RESULTS, MOST_CHARACTERS = 5, 200
# What comes before the command itself: a change of folder, or variables.
WORD = r"""(?:"[^"]*"|'[^']*'|`[^`]*`|\$\([^)]*\)|\\.|[^\s;&])*+"""
PREAMBLE = re.compile(rf"(\s|[(;&]|\\\n|#.*\n|cd\s+{WORD}\s*(&&|;|\n)|\w+={WORD})*")


@dataclass
class Tally:
    cost: Cost = field(default_factory=Cost)
    count: int = 0
    tokens: float = 0  # its largest size


class Items(NamedTuple):
    tallies: list[tuple[Item, Tally]]  # the most expensive first
    tool_uses: set[Item]  # the servers, skills and agents that were called, by their part and name
    covered: Cost  # of the work whose transcripts were found


class Result(NamedTuple):
    tool: str
    target: str | None
    cost_usd: float | None


class View(NamedTuple):
    context_tokens: list[int]  # by request, of the main conversation or else of the first call
    tool_results: list[Result]


def target_of(use: Json) -> str | None:
    given = values.mapping(use.get("input"))
    return next(filter(None, (values.text(given.get(name)) for name in TARGETS)), None)


def by_target(tool: str) -> Namer:
    """`mcp` stands for all MCP tools."""

    def name_of(addition: Addition, use: Json) -> str | None:
        name = addition.cause.removeprefix("tool:")
        if tool.lower() == "mcp" and server_of(name):
            return f"{name} {values.encode(use.get('input')).decode()}"[:MOST_CHARACTERS]
        if name.lower() != tool.lower() or name == addition.cause:
            return None
        target = target_of(use) or values.encode(use.get("input")).decode()[:MOST_CHARACTERS]
        return next(iter(PREAMBLE.sub("", target, count=1).split()), "") if name == "Bash" else target

    return name_of


def by_piece(addition: Addition, use: Json) -> str | None:
    return addition.source if is_opening(addition.cause) else None


def items_in(query: Query, name_of: Namer) -> Items:
    tallies, uses, covered, found = dict[Item, Tally](), set[Item](), Cost(), Transcripts()
    only_own = query.filters.skill is not None and name_of is not by_piece
    for session in filter(found.has, query.sessions()):
        calls = list(query.of_session(session).calls())
        covered += Cost.sum(call.spent for call in calls if call.kind == "side")  # these never had a transcript
        for transcript in found.of(calls):
            own = itemised(transcript, name_of, query.table.prices, only_own=only_own)
            for item, charge in own.charges.items():
                tally = tallies.setdefault(item, Tally())
                tally.cost, tally.count = tally.cost + charge.cost, tally.count + own.counts[item]
                tally.tokens = max(tally.tokens, own.sizes.get(item, 0))
            uses.update(_called(own.tool_uses))
            covered += transcript.spent
    return Items(sorted(tallies.items(), key=lambda each: -each[1].cost.dollars), uses, covered)


def _called(uses: Iterable[Json]) -> Iterator[Item]:
    for use in uses:
        name, given = str(use.get("name")), values.mapping(use.get("input"))
        if server := server_of(name):
            yield "mcp", server
        elif name == "Skill":
            yield "skills", str(given.get("skill")).lstrip("/")
        elif name in AGENT_TOOLS:
            yield "agents", str(given.get("subagent_type") or "general-purpose")


def view_of(query: Query) -> View | None:
    """Of one session or call. None if its transcripts are gone."""
    results: list[Result] = []

    def read(transcript: Transcript) -> list[int]:
        own = itemised(transcript, lambda each, use: each.source if use else None, query.table.prices)
        uses = {str(use.get("id")): use for use in own.tool_uses}
        for (_, source), charge in own.charges.items():
            results.append(Result(str(uses[source].get("name")), target_of(uses[source]), charge.cost.usd))
        return own.context_tokens

    sizes = list(map(read, Transcripts().of(list(query.calls()))))
    return View(sizes[0], sorted(results, key=lambda each: -(each.cost_usd or 0))[:MOST_RESULTS]) if sizes else None
