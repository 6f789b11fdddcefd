"""What an experiment runs, and in which order."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from submetrics_ledger.errors import UserError

USUAL_RUNS = 6


class File(NamedTuple):
    content: bytes
    is_executable: bool


Changes = Mapping[str, File | None]  # to the skill's files as they are now, by their path. None removes one


class Variant(NamedTuple):
    name: str
    changes: Changes
    subagent_model: str | None = None


class Slot(NamedTuple):
    variant: Variant
    task: int  # which prompt or case
    is_warm_up: bool = False


def variants_of(against: str, earlier: Changes | None, models: Sequence[str]) -> list[Variant]:
    """`earlier` is None if the skill has no such version."""
    variants = [Variant(f"before ({'as it is' if earlier is None else against})", earlier or {})]
    variants += [Variant("after", {})] * bool(earlier)
    variants += (Variant(f"subagents on {model}", {}, model) for model in dict.fromkeys(models))
    if len(variants) < 2:
        why = f"git has no version of the skill at {against}" if earlier is None else f"the skill is as in {against}"
        raise UserError(
            f"there is nothing to compare, as {why}. Name an earlier commit or a folder with --against, "
            "or add --subagent-model."
        )
    return variants


def slots_for(variants: Sequence[Variant], tasks: int, runs: int | None) -> list[Slot]:
    """Each variant gets each task equally often, and by default twice at least, to show how much its cost varies."""
    rounds = math.ceil((runs or max(USUAL_RUNS, 2 * tasks)) / tasks)
    slots = list(_warm_ups(variants, tasks))
    for number in range(rounds):
        for task in range(tasks):
            first = (number + task) % len(variants)
            slots += (Slot(variant, task) for variant in (*variants[first:], *variants[:first]))
    return slots


def _warm_ups(variants: Sequence[Variant], tasks: int) -> Iterator[Slot]:
    """Whoever first uses a model with some tools pays to cache them. So each variant and task does that uncounted."""
    for _, same_model in groupby(variants, lambda each: each.subagent_model):
        own = list(same_model)
        for number in range(max(len(own), tasks)):
            yield Slot(own[number % len(own)], number % tasks, is_warm_up=True)
