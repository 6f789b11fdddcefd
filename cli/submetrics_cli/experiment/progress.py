"""What `try` says on standard error while it runs."""

from collections.abc import Callable, Sequence

from rich.text import Text

from submetrics_ledger.words import in_dollars

from ..terminal import console, printable
from .plan import Slot
from .schedule import Attempt


def with_progress(run: Callable[[Slot, float], Attempt], slots: Sequence[Slot]) -> Callable[[Slot, float], Attempt]:
    terminal = console(stderr=True)

    def told(slot: Slot, left_usd: float) -> Attempt:
        number = next(number for number, each in enumerate(slots, 1) if each is slot)
        label = printable(f"[{number}/{len(slots)}] {slot.variant.name}{', warm-up' * slot.is_warm_up}")
        with terminal.status(Text(f"{label}, {in_dollars(left_usd)} left")):
            attempt = run(slot, left_usd)
        terminal.print(f"{label}: {attempt.spent}, {_ending(attempt)}", soft_wrap=True)
        return attempt

    return told


def _ending(attempt: Attempt) -> str:
    if not attempt.trial:
        return "void" if attempt.void else "cut short"
    run, passed = attempt.trial
    return "passed" if passed else "not finished" if not run.is_finished else "done" if passed is None else "failed"
