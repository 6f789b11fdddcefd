"""Going through an experiment's runs, within its cap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from submetrics_ledger.cost import Cost
from submetrics_ledger.experiment import Trial

from .plan import Slot

MOST_VOIDS_IN_A_ROW = 6
AT_THE_CAP = "It stopped at the cap. Raise --max-usd for more runs."
INTERRUPTED = "It was interrupted."
AT_FIRST_RUN = "It stopped, as its first run failed."
ALL_VOID = f"It stopped, as {MOST_VOIDS_IN_A_ROW} runs in a row told nothing."


class Attempt(NamedTuple):
    spent: Cost = Cost()
    billed_usd: float = 0  # by Claude Code's own count, which also knows the models that we have no rate for
    trial: Trial | None = None
    void: str | None = None  # why it tells nothing of the skill, and the remedy
    stop: str | None = None  # why it was cut short, and nothing more may run


class Void(NamedTuple):
    variant: str
    reason: str


@dataclass
class Results:
    cap: float
    trials: dict[str, list[Trial]]  # by variant
    spent: Cost = field(default_factory=Cost)
    voids: list[Void] = field(default_factory=list)
    stopped: str | None = None  # why it ended early


def conduct(slots: Sequence[Slot], cap: float, run: Callable[[Slot, float], Attempt]) -> Results:
    """`run` is given the dollars that are left."""
    results, left = Results(cap, {slot.variant.name: [] for slot in slots}), cap
    least: dict[tuple[str, int], float] = {}  # that a run has cost, by variant and task
    voids_in_a_row = 0
    for number, slot in enumerate(slots):
        name = slot.variant.name
        for _ in range(2):  # a void run is repeated once
            if left <= least.get((name, slot.task), 0):  # it could only be cut short
                results.stopped = AT_THE_CAP
                return results
            attempt = run(slot, left)
            dollars = max(attempt.spent.dollars, attempt.billed_usd)
            results.spent, results.stopped, left = results.spent + attempt.spent, attempt.stop, left - dollars
            voids_in_a_row = voids_in_a_row + 1 if attempt.void else 0
            if attempt.void:
                results.voids.append(Void(name, attempt.void))
                if not number or voids_in_a_row == MOST_VOIDS_IN_A_ROW:
                    results.stopped = ALL_VOID if number else AT_FIRST_RUN
            if results.stopped:
                return results
            if attempt.trial:
                results.trials[name] += [attempt.trial] * (not slot.is_warm_up)
                least[name, slot.task] = min(dollars, least.get((name, slot.task), dollars))
                break
    return results
