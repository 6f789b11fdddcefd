"""One transcript's causes, split further: by file, by command, or by piece of the opening."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from submetrics_collector import clock, values
from submetrics_collector.claude.prompt_shares import Causes
from submetrics_collector.claude.reader import Reader
from submetrics_collector.claude.rows import Rows
from submetrics_collector.claude.steps import Addition, Request
from submetrics_collector.log.lines import counted_fields, line_with
from submetrics_collector.log.usage import UsageSum
from submetrics_ledger.call import Call
from submetrics_ledger.charges import Charge, charges_of
from submetrics_ledger.lines import decode
from submetrics_ledger.prices import Prices

from .finding import Transcript

SLACK_S = 1.5  # a line's time is good to a second
Json = dict[str, Any]
Item = tuple[str, str]  # a cause's label, and what it is split by
Namer = Callable[[Addition, Json], str | None]  # also given the tool use, if any. None leaves it with its cause


class Itemised(NamedTuple):
    charges: dict[Item, Charge]
    counts: Counter[Item]  # how often each came into the prompt
    sizes: dict[Item, float]  # the tokens that it took of the first prompt
    context_tokens: list[int]  # by request
    tool_uses: list[Json]


def itemised(transcript: Transcript, name_of: Namer, prices: Prices, *, only_own: bool = False) -> Itemised:
    """It charges the requests within the transcript's spans. With `only_own`, only for what came in during those."""
    causes, charged, uses, sums = Causes(), list[Request](), dict[str, Json](), Causes().sums
    items, counts, sizes = dict[str, Item](), Counter[Item](), dict[Item, float]()
    for rows in _requests_in(transcript):
        request, when = rows[-1], clock.seconds(rows[0].row.get("timestamp")) or 0
        is_inside = any(start - SLACK_S < when < end + SLACK_S for start, end in transcript.spans)
        for each in rows[0].before if is_inside or not only_own else ():
            if (name := name_of(each, uses.get(each.source, {}))) is not None:
                counts[item := (each.cause, name)] += is_inside
                each.cause += f":{values.text(name) or '-'}"
                items[each.cause] = item
        uses |= {str(use.get("id")): use for row in rows for use in row.tool_uses}
        causes.sums = sums if is_inside else Causes().sums
        causes.begin(rows[0])
        for row in rows:
            causes.revise(request.usage, row)
        causes.settle()
        charged += [request] * is_inside
        if is_inside and len(charged) == 1:
            sizes = {items[label]: count for label, count in causes.context.items() if label in items}
    causes.sums = sums
    priced = _priced(causes, charged, prices)
    charges = {item: priced[label] for label, item in items.items() if label in priced}
    return Itemised(charges, counts, sizes, [each.prompt_tokens for each in charged], list(uses.values()))


def _requests_in(transcript: Transcript) -> Iterator[list[Request]]:
    """The rows of each of its own."""
    requests: dict[str, list[Request]] = {}
    for step in Reader(Rows(transcript.path)):
        if isinstance(step, Request) and step.usage and any(step.counts) and not step.is_repeat:
            if step.is_inherited:
                requests = {}
            elif not (transcript.is_main and step.row.get("isSidechain")):
                requests.setdefault(step.key, []).append(step)
    return iter(requests.values())


def _priced(causes: Causes, requests: list[Request], prices: Prices) -> dict[str, Charge]:
    usage = UsageSum(entry for request in requests for entry in request.usage).entries()
    ended = max((clock.seconds(request.row.get("timestamp")) or 0 for request in requests), default=0)
    line = line_with(ts=clock.stamp(ended), agent_id="-", **causes.cut(), **counted_fields(usage, None, None))
    charges = charges_of([Call([decode(values.encode(line))], prices)], prices)
    return {f"{cause}:{name}": charge for (cause, name), charge in charges.items()}
