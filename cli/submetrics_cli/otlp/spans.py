"""A session as a trace: one span for the session, and one for each part, under the part that started it."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from submetrics_client import __version__
from submetrics_ledger.call import Call
from submetrics_ledger.index.logs import Place
from submetrics_ledger.lines import Line, decode, encode
from submetrics_ledger.sharing import Sharing
from submetrics_ledger.side import is_total
from submetrics_ledger.tree import tree_of

from ..reports.selection import Selection
from . import attributes
from .receipts import Receipt, Receipts

SCOPE = InstrumentationScope("submetrics", __version__)
SECOND_NS = 10**9  # a line gives its end to the second, so a start can be out by as much
STATUSES = {"completed": Status(StatusCode.OK), "failed": Status(StatusCode.ERROR, "failed")}


class Part(NamedTuple):
    line: Line
    context: SpanContext


class Member(NamedTuple):
    """A call, with its parts and their span ids."""

    place: Place
    agent_id: str | None
    parent_agent_id: str | None
    parts: list[Part]
    call_id: int  # of the span that its first part has, or would have


class Traces:
    def __init__(self, selection: Selection, sharing: Sharing, sent: Receipts | None) -> None:
        """The spans that `sent` has receipts for are left out."""
        self._selection = selection
        self._sharing = sharing
        self._sent = sent.of if sent else lambda call: {}
        self._resource = Resource({"service.name": "submetrics"}).merge(OTELResourceDetector().detect())
        self.sessions = selection.chosen.sessions()[::-1]
        self.sessions_sent: set[str | None] = set()
        self.calls_sent: set[Place] = set()

    def spans(self, advance: Callable[[int], None]) -> Iterator[tuple[ReadableSpan, Receipt]]:
        """Each is worked out from the whole session, so a span is the same whichever filter picks it."""
        for session in self.sessions:
            chosen = self._selection.chosen.for_export().of_session(session).whole_calls()
            logged = (
                self._selection.logged.in_scope(self._selection.scope).for_export().of_session(session).whole_calls()
            )
            for span in self._trace(session, list(_members(logged)), chosen):
                self.sessions_sent.add(session)
                yield span
            advance(1)

    def _trace(
        self, session: str | None, members: list[Member], chosen: dict[Place, Call]
    ) -> Iterator[tuple[ReadableSpan, Receipt]]:
        root, lines = _context(session), [line for member in members for line, _ in member.parts]
        if not self._sent(root.span_id):
            yield self._session_span(root, lines, next(iter(chosen.values()))), Receipt(root.span_id, root.span_id, {})
        by_id = {member.agent_id: member for member in members}
        for member, depth, _ in tree_of(members):
            for (line, context), receipt in self._unsent(member) if member.place in chosen else ():
                parent = _part_at(by_id[member.parent_agent_id], _start_ns(line)) if depth else root
                if line.kind == "subagent":
                    self.calls_sent.add(member.place)
                given = attributes.of_part(self._shown(line, chosen[member.place])) | attributes.provider(line)
                yield self._part_span(context, parent, line, {**given, **receipt.counts}), receipt

    def _unsent(self, member: Member) -> Iterator[tuple[Part, Receipt]]:
        """Its new parts, and then a span for whatever else the backend lacks of its counts.

        A total's remainder changes as its session goes on, and a call in a new log starts again at part 1.
        """
        call, prices = member.call_id, self._selection.logged.table.prices
        sent, lacking = self._sent(call), Counter[str]()
        for part in member.parts:
            counts = attributes.counts_of(part.line, prices)
            if part.context.span_id in sent:
                lacking.update(counts)
            elif part.line.usage or not is_total(part.line):
                yield part, Receipt(part.context.span_id, call, counts)
        for counts in sent.values():
            lacking.subtract(counts)
        last, tokens = member.parts[-1].line, lacking["submetrics.total_tokens"]
        if tokens > 0 or (tokens and is_total(last)):
            context = _context(last.session, call, len(sent), tokens)
            yield Part(last, context), Receipt(context.span_id, call, dict(lacking))

    def _shown(self, line: Line, call: Call) -> Line:
        person = call.person or self._sharing.owners.get(call.source)
        attribution = {name: call.field_of_part(name, line.part) for name in ("skill", "attributed_by")}
        line = msgspec.structs.replace(line, **attribution, person=person)
        return decode(self._sharing.shown(encode(line))) if self._sharing.redact else line

    def _session_span(self, context: SpanContext, lines: list[Line], call: Call) -> ReadableSpan:
        first = min(lines, key=_start_ns)
        return ReadableSpan(
            "session",
            context,
            resource=self._resource,
            attributes=attributes.of_session(self._shown(first, call)),
            start_time=_start_ns(first),
            end_time=max(map(_end_ns, lines)),
            instrumentation_scope=SCOPE,
        )

    def _part_span(
        self, context: SpanContext, parent: SpanContext, line: Line, given: attributes.Attributes
    ) -> ReadableSpan:
        return ReadableSpan(
            f"invoke_agent {line.subagent_type or line.kind.replace('subagent', '')}".strip(),
            context,
            parent,
            resource=self._resource,
            attributes=given,
            status=STATUSES.get(line.status, Status(StatusCode.UNSET)),
            start_time=_start_ns(line),
            end_time=_end_ns(line),
            instrumentation_scope=SCOPE,
        )


def _members(calls: dict[Place, Call]) -> Iterator[Member]:
    ranks: Counter[object] = Counter()
    for place, call in calls.items():
        likeness = call.agent_id or (call.ended, call.total_tokens)  # the shell plugin's lines name no agent
        ranks[likeness] += 1
        parts = [Part(line, _context(call.session, likeness, ranks[likeness], line.part)) for line in call.parts]
        yield Member(
            place,
            call.agent_id,
            call.parent_agent_id,
            parts,
            _context(call.session, likeness, ranks[likeness], 1).span_id,
        )


def _part_at(member: Member, when_ns: int) -> SpanContext:
    """The part that ran then: the last to have started. A part of zeros only brings news, and starts nothing."""
    started = [context for line, context in member.parts if line.duration_ms and _start_ns(line) <= when_ns + SECOND_NS]
    return started[-1] if started else member.parts[0].context


def _context(session: str | None, *within: object) -> SpanContext:
    """Never change how ids are derived: a backend knows a repeat by them."""
    trace, span = (hashlib.sha256(msgspec.json.encode(key)).digest() for key in ([session], [session, "span", *within]))
    return SpanContext(int.from_bytes(trace[:16]), int.from_bytes(span[:8]), False, TraceFlags(TraceFlags.SAMPLED))


def _end_ns(line: Line) -> int:
    return round(line.ts.timestamp() * 1000) * 10**6


def _start_ns(line: Line) -> int:
    return max(0, _end_ns(line) - (line.duration_ms or 0) * 10**6)
