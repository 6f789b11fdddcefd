"""Dollars per minute, from a total that is noted as it grows."""

from collections import deque

WINDOW_S = 60
ENOUGH_S = 10


class Pace:
    def __init__(self) -> None:
        self._totals: deque[tuple[float, float]] = deque()  # when each change was seen; the first may be older
        self._prices: object = None

    def note(self, now: float, dollars: float, prices: object) -> float | None:
        """What the last minute cost. A session first seen in mid-flight is judged by the part that we saw."""
        if prices is not self._prices:  # other rates are no spending
            self._totals, self._prices = deque([(now, dollars)]), prices
        if dollars != self._totals[-1][1]:
            self._totals.append((now, dollars))
        while len(self._totals) > 1 and self._totals[1][0] <= now - WINDOW_S:
            self._totals.popleft()
        since, before = self._totals[0]
        seen_s = min(now - since, WINDOW_S) if before else WINDOW_S
        return max(0.0, dollars - before) * WINDOW_S / seen_s if seen_s >= ENOUGH_S else None
