"""What `try` says before it starts and while it runs. All of it goes to standard error."""

import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click
from rich.text import Text

from submetrics_ledger.cost import Cost
from submetrics_ledger.words import counted, in_dollars

from ..terminal import console, printable
from .plan import Slot, Variant
from .schedule import Attempt

if TYPE_CHECKING:
    from .conducting import Experiment

MOST_NAMED = 6
NO_SANDBOX = (
    "A copy is no sandbox. The agent runs as you, with the permissions that you give it, and can reach your other "
    "files and the network."
)


def show_plan(experiment: "Experiment", usual: Cost | None) -> None:
    skill, project, player, slots, prepare, cap, _ = experiment
    variants = list({slot.variant.name: slot.variant for slot in slots}.values())
    warm_ups = sum(slot.is_warm_up for slot in slots)
    facts = {
        "Skill": f"{skill.full_name}, in {skill.root}",
        "Variants": ", ".join(each.name for each in variants),
        "Differ in": _some(_differences(variants)),
        **({"Prepare": f"`{prepare}`"} if prepare else {}),
        "Command": shlex.join(player.command),
        "Prompts" if player.has_project else "Cases": _some(player.tasks),
        "Check": player.grading or "none, so quality is not checked",
        "Runs": f"{(len(slots) - warm_ups) // len(variants)} of each variant, after {counted(warm_ups, 'warm-up')}",
        "Folder": f"a fresh copy of {project.top if player.has_project else 'the skill'} for each run",
        "Estimate": _estimate(usual, len(slots), cap),
        "Cap": in_dollars(cap),
    }
    click.echo("\n".join(printable(f"{name:<10} {fact}") for name, fact in facts.items()), err=True)
    console(stderr=True).print(f"\nThis spends real money, or your plan's limits. {NO_SANDBOX}\n")


def _differences(variants: Sequence[Variant]) -> list[str]:
    return [*sorted(variants[0].changes), *["the subagents' model"] * bool(variants[-1].subagent_model)]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)


def _estimate(usual: Cost | None, runs: int, cap: float) -> str:
    if not usual or usual.usd is None:
        return "none, as your log has no finished run of this skill"
    over = ". That is over the cap, so it may stop early" * (usual.usd * runs > cap)
    return f"{in_dollars(usual.usd * runs)}, at the {usual} that a run costs in your log{over}"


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
