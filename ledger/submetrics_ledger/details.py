"""A call with what only its lines say: who it was, what it did and when it ran."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .calls import Call, Ledger


class Details(NamedTuple):
    call: Call
    agent_id: str | None
    parent_agent_id: str | None
    description: str | None
    prompt_id: str | None
    skill_version: str | None
    requests: int
    spans: list[tuple[float, float]]  # when each part started and ended

    @property
    def started(self) -> float:
        return min(start for start, _ in self.spans)

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.spans)


def details_of(ledger: Ledger, calls: Iterable[Call]) -> Iterator[Details]:
    for call, parts in ledger.parts(calls):
        last = parts[-1]
        # An edit before a resume leaves the later part without a version, but the call ran under the first.
        version = next((part.skill_version for part in parts if part.skill_version), None)
        spans = [(part.ts.timestamp() - (part.duration_ms or 0) / 1000, part.ts.timestamp()) for part in parts]
        requests = sum(part.requests or 0 for part in parts)
        yield Details(
            call, last.agent_id, last.parent_agent_id, last.description, last.prompt_id, version, requests, spans
        )
