"""What the log holds of one open session."""

from typing import Any

from submetrics_collector import files
from submetrics_collector.log import seal
from submetrics_collector.log.checkpoint import Checkpoint
from submetrics_collector.log.parts import counted_parts
from submetrics_collector.log.places import Places


class LoggedCalls:
    """What has been read stays, so that moving the log away does not reset a budget."""

    def __init__(self, places: Places, session: str) -> None:
        self.parts: dict[str, list[dict[str, Any]]] = {}  # by subagent
        self.sizes: dict[str, int] = {}  # of their transcripts, when they were logged
        self._places, self._session = places, session
        self._checkpoint = Checkpoint.load(places, session)
        self._offsets: dict[str, list[int]] = {}

    def read(self) -> None:
        try:
            with files.open_regular(self._places.log) as log:
                self._checkpoint.enter(seal.generation(self._places))
                self._checkpoint.catch_up(log)
                sizes = self._checkpoint.logged_sizes(self._session)
                for agent_id, offsets in list(self._checkpoint.offsets.get(self._session, {}).items()):
                    is_new = offsets != self._offsets.get(agent_id)
                    if is_new and (lines := self._checkpoint.lines(log, self._session, agent_id)):
                        self._offsets[agent_id], self.parts[agent_id] = list(offsets), counted_parts(lines)
                        self.sizes[agent_id] = sizes.get(agent_id, -1)
        except OSError:
            return  # the transcripts say the same
