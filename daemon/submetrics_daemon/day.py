"""What the logs hold of today, for the sessions that are no longer open."""

import os
from collections import defaultdict
from contextlib import suppress

import msgspec

from submetrics_collector.claude.rows import Rows
from submetrics_collector.log import seal
from submetrics_collector.log.places import Places
from submetrics_ledger import lines
from submetrics_ledger.limits import Spend
from submetrics_ledger.prices import Prices


class LoggedDay:
    """What has been read stays until midnight, so that moving the log away does not reset a budget."""

    def __init__(self, places: Places) -> None:
        self._logs = places, places.main
        self._rows: dict[tuple[str, str, int], Rows] = {}
        self._lines: dict[tuple[str | None, str | None, int], lines.Line] = {}
        self._priced_for: object = None
        self._dollars: dict[tuple[str | None, str], Spend] = {}

    def dollars(self, midnight: float, prices: Prices) -> dict[tuple[str | None, str], Spend]:
        """By session and kind."""
        rows = {}
        for places in self._logs:
            with suppress(OSError):
                key = places.log, seal.generation(places), os.stat(places.log).st_ino  # an edit changes one of them
                rows[key] = self._rows.get(key) or Rows(places.log)
                self._read(rows[key], midnight)
        self._rows = rows
        if self._priced_for != (midnight, prices):
            self._lines = {key: line for key, line in self._lines.items() if line.ts.timestamp() >= midnight}
            self._priced_for, self._dollars = (midnight, prices), defaultdict(Spend)
            for line in self._lines.values():
                spend, usage, when = self._dollars[line.session, line.kind], line.usage or (), line.ts.timestamp()
                spend.last_day_dollars += prices.of(usage, when).dollars
                spend.assumed += prices.assumed_for(usage, when)
        return self._dollars

    def _read(self, rows: Rows, midnight: float) -> None:
        for raw in rows:
            with suppress(ValueError, msgspec.DecodeError, RecursionError):
                line = lines.decode(raw)
                if line.ts.timestamp() >= midnight:
                    self._lines[line.session, line.agent_id, line.part] = msgspec.structs.replace(
                        line, causes=lines.NO_CAUSES, what_if=lines.NO_CAUSES
                    )
                    self._priced_for = None
