"""The figures of one open session: from its lines where the log has all of a call, and else from the fold."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from submetrics_collector.claude import work
from submetrics_collector.claude.fold import Fold
from submetrics_collector.claude.session import Session
from submetrics_collector.log import troubles
from submetrics_collector.log.parts import merge, next_part
from submetrics_collector.log.places import Places
from submetrics_ledger.call import Call
from submetrics_ledger.cost import Cost
from submetrics_ledger.limits import Spend, facts_of
from submetrics_ledger.lines import fields_of, line_of
from submetrics_ledger.prices import Prices
from submetrics_ledger.sessions import stand_in_title
from submetrics_ledger.summary import grouped, local_period

from .live import LiveCall, LiveSession, Spending
from .logged_calls import LoggedCalls
from .pace import Pace

SHOWN = ("agent_id", "parent_agent_id", "skill", "model", "unpriced_model", "description", "status", "duration_ms")
Lines = list[dict[str, Any]]


class Priced(NamedTuple):
    call: Call
    spends: list[Spend]  # one for each skill that it ran under


class FollowedSession:
    def __init__(self, places: Places, session: Session) -> None:
        self.places = places
        self.fold = Fold(session)
        self.spends: list[Spend] = []  # replaced whole
        self._logged = LoggedCalls(places, session.files.id)
        self._tool_uses: dict[str, tuple[str | None, bool]] = {}
        self._priced: dict[str, tuple[object, Priced]] = {}  # each with what it was worked out from
        self._pace, self._main_pace = Pace(), Pace()

    def advance(self) -> None:
        self._logged.read()
        self.fold.advance(self._logged.sizes)
        troubles.note_faults(self.places, self.fold.session.files.faults)

    def figures(self, unlogged: Mapping[str, work.Call], prices: Prices, *, is_left: bool) -> LiveSession:
        """`unlogged` are its calls that have grown since their lines, in whichever session's files."""
        session, found = self.fold.session, self.fold.work()
        stretches = [self._stretch(each, prices) for each in found.stretches if each.name not in found.copies]
        priced = {name: self._call(name, unlogged.get(name), prices) for name in {**self._logged.parts, **unlogged}}
        # A turn that a notification starts belongs to a run before its first request is written.
        self.spends = [
            Spend(**found.turn),
            *(spend for each in (*stretches, *priced.values()) for spend in each.spends),
        ]
        calls = [self._live(name, each.call, unlogged.get(name)) for name, each in priced.items()]
        subagents, turns = [each.call for each in priced.values()], [each.call for each in stretches]
        of_calls, main = _spending(subagents), _spending(turns)
        pace = self._pace.note(time.monotonic(), of_calls.cost_usd or 0, prices)
        return LiveSession(
            session=session.files.id,
            project=session.repository_of(session.files.cwd),
            **msgspec.structs.asdict(of_calls),
            usd_per_minute=None if of_calls.cost_usd is None else pace,
            is_left=is_left,
            subagents=calls,
            main=main if stretches else None,
            main_usd_per_minute=self._main_pace.note(time.monotonic(), main.cost_usd or 0, prices),
            title=found.title,
            stand_in_title=None if found.title else stand_in_title([*turns, *subagents]),
        )

    def _stretch(self, stretch: work.Stretch, prices: Prices) -> Priced:
        priced = self._remembered(stretch.name, (stretch, prices), lambda: _priced(_with_parts([], stretch), prices))
        for spend in priced.spends:
            spend.turn_id = stretch.turn_id
        return priced

    def _call(self, name: str, found: work.Call | None, prices: Prices) -> Priced:
        logged = self._logged.parts.get(name, [])

        def price() -> Priced:
            if not found or not _is_ahead(found, logged):
                return _priced(logged, prices)
            priced = _priced(_with_parts(logged, found), prices)
            priced.spends[-1].last_active = (
                found.whole.totals.time.last_active or priced.call.ended
            )  # to the millisecond
            return priced

        return self._remembered(name, (found, logged, prices), price)

    def _remembered(self, name: str, sources: object, price: Callable[[], Priced]) -> Priced:
        if name not in self._priced or self._priced[name][0] != sources:
            self._priced[name] = sources, price()
        return self._priced[name][1]

    def _live(self, name: str, call: Call, found: work.Call | None) -> LiveCall:
        if found or name not in self._tool_uses:
            agent = found.whole if found else self.fold.session.opening(name, meta_only=True)
            self._tool_uses[name] = agent.tool_use_id, agent.tool_use_id is None and agent.gets_a_response
        return LiveCall(
            **{field: getattr(call, field) for field in SHOWN},
            **call.spent.fields(),
            requests=call.requests,
            total_tokens=call.total_tokens,
            started=call.began,
            tool_use_id=self._tool_uses[name][0],
            hides_tool_use=self._tool_uses[name][1],
        )


def _is_ahead(found: work.Call, logged: Lines) -> bool:
    """A logged call whose transcript has gained no message since has not been resumed."""
    if not logged:
        return True
    return found.record["ts"] > logged[-1]["ts"] or (found.record["requests"] or 0) > (
        merge(logged).get("requests") or 0
    )


def _with_parts(logged: Lines, found: work.Item) -> Lines:
    """The lines that the log would hold if the work were committed now."""
    lines = list(logged)
    for record in found.records:
        lines += filter(None, [next_part(record, lines)])
    return [*lines[:-1], lines[-1] | {name: found.record[name] for name in ("status", "accuracy")}]


def _priced(lines: Lines, prices: Prices) -> Priced:
    call = Call(list(map(line_of, lines)), prices)
    by_skill = sorted((each for [each] in grouped([call], ["skill"]).values()), key=lambda each: each.ended)
    return Priced(call, [_spend(each, prices) for each in by_skill])


def _spend(call: Call, prices: Prices) -> Spend:
    day = local_period("day", call.ended)
    earlier = (part for part in call.parts if local_period("day", part.ts.timestamp()) < day)
    last_day_dollars = call.dollars - sum(Call([part], prices).dollars for part in earlier)
    dollars = {"dollars": call.dollars, "assumed": prices.assumed_for(call.usage, call.ended)}
    facts = facts_of(fields_of(call.line)) | {"began": call.began}
    return Spend(**facts, **dollars, last_active=call.ended, last_day_dollars=last_day_dollars)


def _spending(calls: list[Call]) -> Spending:
    requests, tokens = sum(call.requests for call in calls), sum(call.total_tokens for call in calls)
    return Spending(requests=requests, total_tokens=tokens, **Cost.sum(call.spent for call in calls).fields())
