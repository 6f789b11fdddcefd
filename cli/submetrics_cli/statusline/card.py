"""What the status line needs from the slow half of the program: rates, the budget and each skill's usual cost.

A process of its own works these out and keeps them in a file.
"""

from __future__ import annotations

import marshal
import sys
import time

from submetrics_client import __version__
from submetrics_collector import cache, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from submetrics_collector.log.places import Places
    from submetrics_collector.values import Json

    Tariff = tuple[str | None, str, str | None, int]

FRESH_S = 900
MORE_SAMPLES = 1.25  # with so many times as many, the rate of points is worth learning again
WAIT_S = 2.0  # for a card that lacks something. One that is only old is used while the next is made


def tariff_of(entry: Json) -> Tariff:
    return entry["model"], entry["speed"], entry["region"], entry["prompt_over"]


def card_for(places: Places, tariffs: set[Tariff], run: Json | None, samples: int) -> Json:
    """Empty if it is not ready in time. `samples` counts those of the five-hour limit, if its rate is wanted."""

    def load() -> Json:
        card = cache.load(places.status_card)
        is_valid = card.get("version") == __version__ and card["config_changed"] == files.stat(card["config"]).changed
        return card if is_valid else {}

    card = load()
    is_whole = card and tariffs <= card["rates"].keys() and (not run or run["skill"] in card["usual"])
    is_whole = is_whole and samples <= MORE_SAMPLES * card["samples"]
    is_fresh = card and 0 <= time.time() - card["made"] < FRESH_S
    if not is_whole or not is_fresh:
        order = places.log, {**card, "is_fresh": is_fresh, "samples": samples}, tariffs, run
        _make(places, marshal.dumps(order), 0 if is_whole else WAIT_S)
        card = load()
    return card


def _make(places: Places, order: bytes, wait_s: float) -> None:
    """By a process that a shell leaves behind. When the next status line is due, Claude Code kills all our children."""
    import subprocess

    from submetrics_collector.log.logfile import lock

    try:
        with lock(f"{places.status_card}.lock", 0) as held:
            files.replace(path := f"{places.status_card}.order", order)
            subprocess.Popen(
                ["/bin/sh", "-c", '"$@" &', "sh", sys.executable, "-P", "-m", f"{__package__}.making", path],
                pass_fds=[held.fileno()],  # it holds the lock for as long as it runs
                stdout=subprocess.PIPE,  # and this shows when it has ended
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ).communicate(timeout=wait_s)
    except (OSError, subprocess.TimeoutExpired):
        return
