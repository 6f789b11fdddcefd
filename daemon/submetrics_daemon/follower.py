"""Keeping the figures of the open sessions fresh, in a thread that neither the writer nor a hook waits long for."""

import logging
import math
import time
from collections.abc import Callable

import anyio

from submetrics_collector.claude.layout import SessionFiles
from submetrics_collector.claude.session import Session
from submetrics_collector.claude.work import Call
from submetrics_collector.context import Context
from submetrics_collector.log import windows
from submetrics_collector.log.outsiders import Outsiders
from submetrics_collector.log.places import Places
from submetrics_collector.sessions.owners import Owners, all_owners
from submetrics_ledger.limits import Spend, counted_by
from submetrics_ledger.moments import moment

from .current_config import CurrentConfig
from .day import LoggedDay
from .followed_session import FollowedSession
from .live import LiveSession
from .standing import Standing

INTERVAL_S = 1.0
ENDED_SHOWN_S = 120

logger = logging.getLogger(__name__)


class Follower:
    def __init__(
        self, places: Places, context: Context, current: CurrentConfig, on_close: Callable[[str], None]
    ) -> None:
        self.context = context
        self.places = places
        self.current = current
        self.sessions: dict[str, LiveSession] = {}  # replaced whole, so the thread never changes what is being read
        self.today: Spend | None = None  # over all sessions, and known only under a limit for the day
        self._ended: dict[str, tuple[float, LiveSession]] = {}  # each with the time of its end
        self._spends: dict[str, list[Spend]] = {}
        self._day = LoggedDay(places)
        self._on_close = on_close
        self._followed: dict[str, FollowedSession] = {}
        self._wanted: set[str | None] = set()
        self._woken = anyio.Event()
        self._next_round = anyio.Event()

    def lately_ended(self) -> list[LiveSession]:
        return [live for when, live in self._ended.values() if time.monotonic() - when < ENDED_SHOWN_S]

    def standing(self, session: str) -> Standing:
        calls = live.subagents if (live := self.sessions.get(session)) else []
        budget = self.current.config.budget
        has_percent = budget.five_hour_percent is not None or budget.week_percent is not None
        has_limits = has_percent and not Outsiders.recent(self.places.samples).include(session)
        sampled = windows.windows_in(self.places.samples, latest_only=True) if has_limits else []
        open_ones = list(windows.current(sampled, time.time()).values())
        return Standing(budget, calls, self._spends.get(session, []), self.today, open_ones)

    def home_of(self, agent_id: str | None) -> str | None:
        """The session that a subagent counts for. After `/clear` its events name another."""
        homes = (name for name, spends in self._spends.items() if any(each.agent_id == agent_id for each in spends))
        return next(homes, None) if agent_id else None

    def wake(self, *sessions: str) -> anyio.Event:
        """Ask for a round over these sessions, or over all. The event is set when it is done."""
        self._wanted.update(sessions or [None])
        self._woken.set()
        return self._next_round

    async def run(self) -> None:
        due = 0.0
        while True:
            wanted, done = self._wanted, self._next_round
            self._wanted, self._woken, self._next_round = set(), anyio.Event(), anyio.Event()
            if is_whole := None in wanted or not self.sessions or anyio.current_time() >= due:
                due = anyio.current_time() + INTERVAL_S
            self.current.reload()
            only = None if is_whole else set(filter(None, wanted))
            sessions = await anyio.to_thread.run_sync(self._round, only, abandon_on_cancel=True)
            for closed in self.sessions.keys() - sessions.keys():
                self._on_close(closed)
            self.sessions = sessions
            done.set()
            with anyio.CancelScope(deadline=due if sessions else math.inf):
                await self._woken.wait()

    def _round(self, only: set[str] | None) -> dict[str, LiveSession]:
        if only is None:
            looked_at = all_owners(self.places, self.context)
        else:
            looked_at = [Owners(self.places.session(each), self.context) for each in only]
        opened = {each.session.id: (each.session, each.is_left) for each in looked_at if each.session and each.live}
        kept = {} if only is None else {name: live for name, live in self.sessions.items() if name not in only}
        closed = self.sessions.keys() - kept.keys() - opened.keys()
        self._followed |= {
            name: self._follow(found) for name, (found, _) in opened.items() if name not in self._followed
        }
        figures = self._figures({name: is_left for name, (_, is_left) in opened.items()} | dict.fromkeys(closed, True))
        kept |= {name: live for name, live in figures.items() if name not in closed}
        self._followed = {name: each for name, each in self._followed.items() if name in kept}
        self._note_ended(kept, {name: live for name, live in figures.items() if name in closed})
        self._spends = {name: self._followed[name].spends for name in kept}
        self.today = None if self.current.config.budget.day_usd is None else self._spent_today()
        return kept

    def _figures(self, are_left: dict[str, bool]) -> dict[str, LiveSession]:
        for name in are_left:
            self._followed[name].advance()
        figures, calls = {}, self._calls_by_home()
        for name, is_left in are_left.items():
            try:
                figures[name] = self._followed[name].figures(calls[name], self.current.prices, is_left=is_left)
            except Exception:  # whatever one session holds, the others and the writer go on
                logger.exception("could not follow session %s", name)
        return figures

    def _calls_by_home(self) -> dict[str, dict[str, Call]]:
        """A call that goes on in other files stays with the session that started it, as long as that is open."""
        homes: dict[str, dict[str, Call]] = {name: {} for name in self._followed}
        found = [(name, call) for name, each in self._followed.items() for call in each.fold.work().calls]
        for name, call in sorted(found, key=lambda each: each[1].record["requests"] or 0):  # the fullest stays
            if call.record["session"] in homes or call.last_ran_in(name):
                homes.get(call.record["session"], homes[name])[call.record["agent_id"]] = call
        return homes

    def _note_ended(self, sessions: dict[str, LiveSession], closed: dict[str, LiveSession]) -> None:
        """A session has ended when it is closed, or when it was left and its last subagent has finished."""
        now, active = time.monotonic(), {name for name, live in sessions.items() if live.is_active}
        ended = {
            name: each for name, each in self._ended.items() if name not in active and now - each[0] < ENDED_SHOWN_S
        }
        for name, live in (sessions | closed).items():
            if name not in active and name in self.sessions and self.sessions[name].is_active:
                ended[name] = now, live
        self._ended = ended

    def _spent_today(self) -> Spend:
        budget, midnight = self.current.config.budget, moment("today")
        kinds = ("subagent", "main") if budget.scope == "all" else ("subagent",)
        logged = self._day.dollars(midnight, self.current.prices).items()
        spends = counted_by(budget.fields(), [each for spends in self._spends.values() for each in spends])
        closed = [spend for (session, kind), spend in logged if session not in self._spends and kind in kinds]
        of_today = [*closed, *(each for each in spends if each.last_active >= midnight)]
        return Spend(
            dollars=sum(each.last_day_dollars for each in of_today), assumed=sum(each.assumed for each in of_today)
        )

    def _follow(self, found: SessionFiles) -> FollowedSession:
        return FollowedSession(self.places, Session(found, self.context, self.places.session(found.id)))
