"""Keeping the figures of the open sessions fresh, in a thread that neither the writer nor a hook waits long for."""

import logging
import math
import time
from collections.abc import Callable

import anyio

from submetrics_client.claude.session import Session
from submetrics_client.log.checkpoint import Checkpoint
from submetrics_client.log.places import Places
from submetrics_client.sessions.owners import all_owners, owners_in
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
    def __init__(self, places: Places, current: CurrentConfig, on_close: Callable[[str], None]) -> None:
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
        return Standing(self.current.config.budget, calls, self._spends.get(session, []), self.today)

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
        looked_at = all_owners(self.places) if only is None else [owners_in(self.places.session(each)) for each in only]
        opened = [(each.session, each.is_left) for each in looked_at if each.session and each.live]
        kept = {} if only is None else {name: live for name, live in self.sessions.items() if name not in only}
        closed = self.sessions.keys() - kept.keys() - {session.id for session, _ in opened}
        final_figures = {name: live for name in closed if (live := self._update(name, is_left=True))}
        self._followed = {name: self._followed[name] for name in kept} | {
            session.id: self._followed.get(session.id) or self._follow(session) for session, _ in opened
        }
        for session, is_left in opened:
            if live := self._update(session.id, is_left=is_left):
                kept[session.id] = live
        self._note_ended(kept, final_figures)
        self._spends = {name: self._followed[name].spends for name in kept}
        self.today = None if self.current.config.budget.day_usd is None else self._spent_today()
        return kept

    def _update(self, session: str, *, is_left: bool) -> LiveSession | None:
        try:
            return self._followed[session].update(self.current.prices, self._followed, is_left)
        except Exception:  # whatever one transcript holds, the other sessions and the writer go on
            logger.exception("could not follow session %s", session)
            return None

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

    def _follow(self, session: Session) -> FollowedSession:
        return FollowedSession(self.places, session, Checkpoint.load(self.places, session.id))
