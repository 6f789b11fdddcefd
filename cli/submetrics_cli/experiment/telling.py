"""What `try` says on standard error before it starts."""

import shlex
from collections.abc import Sequence

import click

from submetrics_ledger.cost import Cost
from submetrics_ledger.words import counted, in_dollars

from ..terminal import console, printable
from .conducting import Experiment
from .plan import Variant

MOST_NAMED = 6
NO_SANDBOX = (
    "A copy is no sandbox. The agent runs as you, with the permissions that you give it, and can reach your other "
    "files and the network."
)


def show_plan(experiment: Experiment, usual: Cost | None) -> None:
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
