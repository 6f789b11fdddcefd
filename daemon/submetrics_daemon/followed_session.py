"""Following one open session."""

import time
from collections.abc import Mapping

from submetrics_client.claude.pieces import join
from submetrics_client.claude.project import project_of
from submetrics_client.claude.session import Session
from submetrics_client.log.checkpoint import Checkpoint
from submetrics_client.log.places import Places
from submetrics_ledger.cost import Cost
from submetrics_ledger.prices import Prices

from .followed_call import FollowedCall
from .live import LiveSession
from .pace import Pace


class FollowedSession:
    def __init__(self, places: Places, session: Session, checkpoint: Checkpoint) -> None:
        self.places = places
        self.session = session
        self._project: str | None = None
        self.calls: dict[str, FollowedCall] = {}
        self._handed_over: set[str] = set()
        self._checkpoint = checkpoint
        self._offsets: dict[str, list[int]] = {}
        self._pace = Pace()

    def update(self, prices: Prices, others: Mapping[str, "FollowedSession"], is_left: bool) -> LiveSession:
        for agent_id, path in self.session.transcripts().items():
            if agent_id not in self.calls and agent_id not in self._handed_over:
                self.calls[agent_id] = FollowedCall(self.session, self.session.agent(agent_id, path))
        self._read_log()
        for call in list(self.calls.values()):
            had_started = call.agent.totals.first_row
            call.update(prices)
            if not had_started and call.agent.totals.first_row and not call.agent.has_beginning:
                self._hand_over(call, prices, others)

        calls = [call.live for call in self.calls.values() if call.live]
        cost = Cost.sum(map(Cost.of, calls))
        pace = self._pace.note(time.monotonic(), cost.dollars, prices)
        self._project = self._project or (self.session.cwd and project_of(self.session.cwd))
        return LiveSession(
            session=self.session.id,
            project=self._project,
            requests=sum(call.requests for call in calls),
            total_tokens=sum(call.total_tokens for call in calls),
            **cost.fields(),
            usd_per_minute=None if cost.usd is None else pace,
            is_left=is_left,
            subagents=calls,
        )

    def _read_log(self) -> None:
        """What has been read stays, so that moving the log away does not reset a budget."""
        try:
            with open(self.places.log, "rb") as log:
                self._checkpoint.catch_up(log)
                sizes = self._checkpoint.sizes(self.session.id)
                for agent_id, offsets in self._checkpoint.offsets(self.session.id).items():
                    if offsets != self._offsets.get(agent_id):
                        self._offsets[agent_id] = offsets
                        if agent_id not in self.calls:  # it left no file
                            self.calls[agent_id] = FollowedCall(self.session, self.session.agent(agent_id))
                        lines = self._checkpoint.lines(log, self.session.id, agent_id)
                        self.calls[agent_id].note_logged(lines, sizes[agent_id])
        except OSError:
            return  # the transcripts say the same

    def _hand_over(self, piece: FollowedCall, prices: Prices, others: Mapping[str, "FollowedSession"]) -> None:
        """A subagent that runs on through /clear stays with the session that started it, as in the log."""
        first, whole = join(self.session, piece.agent)
        if first.id != self.session.id and first.id in others:
            del self.calls[whole.id]
            self._handed_over.add(whole.id)
            home = others[first.id]
            home.calls[whole.id] = FollowedCall(home.session, whole)
            home.calls[whole.id].update(prices)
            home._offsets.pop(whole.id, None)
