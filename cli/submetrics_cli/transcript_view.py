"""What a transcript shows beyond its lines. It is read on the spot, and never stored or exported."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from submetrics_collector import clock, values
from submetrics_collector.claude.layout import SessionFiles
from submetrics_collector.claude.prompt_shares import Causes
from submetrics_collector.claude.reader import Reader
from submetrics_collector.claude.rows import Rows
from submetrics_collector.claude.steps import Request
from submetrics_collector.log.lines import counted_fields, line_with
from submetrics_collector.log.usage import UsageSum
from submetrics_ledger.call import Call
from submetrics_ledger.charges import charges_of
from submetrics_ledger.lines import decode
from submetrics_ledger.prices import Prices

from .transcript_folders import project_folders

MOST_RESULTS = 5
TARGETS = ("file_path", "command", "pattern", "url", "query", "path", "description", "skill")  # of a tool's input


class Result(NamedTuple):
    tool: str
    target: str | None
    cost_usd: float | None


class View(NamedTuple):
    context_tokens: list[int]  # by request, of the main conversation or else of the first call
    tool_results: list[Result]


def view_of(calls: Sequence[Call], prices: Prices) -> View | None:
    """Of one session's calls. None if their transcripts are gone."""
    views = [_read(path, prices, is_main=is_main) for path, is_main in transcripts_of(calls)]
    results = sorted((each for view in views for each in view.tool_results), key=lambda each: -(each.cost_usd or 0))
    return View(views[0].context_tokens, results[:MOST_RESULTS]) if views else None


def transcripts_of(calls: Sequence[Call]) -> Iterator[tuple[str, bool]]:
    """Of one session's calls: each path that still exists, and whether it is the main transcript."""
    name, found = calls[0].session or "", dict[str | None, str]()  # a folder may be a copy of another
    for project in project_folders() if "/" not in name else ():
        session = SessionFiles(name, f"{project}/{name}.jsonl")
        paths = {
            call.agent_id: session.transcript_of(call.agent_id)
            for call in calls
            if call.kind == "subagent" and call.agent_id
        }
        of_main = {None: session.path or ""} if any(call.kind == "main" for call in calls) else {}
        found = {each: path for each, path in (*of_main.items(), *paths.items()) if os.path.isfile(path)} | found
    return ((path, each is None) for each, path in sorted(found.items(), key=lambda each: each[0] is not None))


def _read(path: str, prices: Prices, *, is_main: bool) -> View:
    """It charges each result as a cause of its own."""
    requests: dict[str, Request] = {}
    uses: dict[str, values.Json] = {}
    for step in Reader(Rows(path)):
        if (
            isinstance(step, Request)
            and step.usage
            and not step.is_repeat
            and not (is_main and step.row.get("isSidechain"))
        ):
            requests = {} if step.is_inherited else requests
            if not step.is_inherited:
                requests[step.key] = step
            uses.update((str(use.get("id")), use) for use in step.tool_uses)
    causes = Causes()
    for request in requests.values():
        for each in request.before:
            each.name = each.tool_use
        causes.begin(request)
        causes.revise(request.usage)

    usage = UsageSum(entry for request in requests.values() for entry in request.usage).entries()
    ended = max((clock.seconds(request.row.get("timestamp")) or 0 for request in requests.values()), default=0)
    line = line_with(ts=clock.stamp(ended), agent_id=path, causes=causes.so_far(), **counted_fields(usage, None, None))
    results = []
    for cause, charge in charges_of([Call([decode(values.encode(line))], prices)], prices).items():
        if use := uses.get(cause.name or "") if cause.cause == "tool" else None:
            given = values.mapping(use.get("input"))
            target = next(filter(None, (values.text(given.get(name)) for name in TARGETS)), None)
            results.append(Result(str(use.get("name")), target, charge.cost.usd))
    return View([request.prompt_tokens for request in requests.values()], results)
