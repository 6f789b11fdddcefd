"""The work of the open sessions as it is now. The log gets a subagent only when it ends."""

from collections.abc import Iterator

from submetrics_collector.claude.fold import Fold
from submetrics_collector.claude.session import Session
from submetrics_collector.log.commit import lines_for
from submetrics_collector.log.places import Places
from submetrics_collector.sessions.owners import all_owners
from submetrics_ledger import quick_json
from submetrics_ledger.call import Call
from submetrics_ledger.lines import line_of
from submetrics_ledger.prices import Prices

from .installation import own_context


def open_calls(places: Places, prices: Prices) -> Iterator[Call]:
    context = own_context().but(parse=quick_json.parse)
    for found in (each.session for each in all_owners(places, context) if each.session and each.live):
        fold = Fold(Session(found, context))
        fold.advance({})
        work = fold.work()
        for item in (each for each in (*work.stretches, *work.calls) if each.name not in work.copies):
            if parts := [line_of(line) for line in lines_for(item.records, lambda *_: []) if line]:
                yield Call(parts, prices)
