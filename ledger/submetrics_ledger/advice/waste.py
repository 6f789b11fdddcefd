"""Calls that delivered nothing."""

import heapq
from collections.abc import Iterator

from ..evidence import Evidence
from ..words import counted
from .finding import Finding

MOST_NAMED = 3


def wasted_work(evidence: Evidence) -> Iterator[Finding]:
    wasted = [each for group in evidence.groups.values() for each in group.wasted]
    named = "; ".join(name for _, name in heapq.nlargest(MOST_NAMED, wasted, key=lambda each: each[0]))
    yield Finding(
        "wasted work",
        sum(dollars for dollars, _ in wasted),
        "at most",
        f"{counted(len(wasted), 'call')} failed or did not finish. The most expensive: {named}.",
        "Look at what stopped them. `submetrics call ID` shows one, with the path of its transcript.",
    )
