"""The same tokens on the next cheaper model."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from submetrics_collector.log.names import short_name

from ..evidence import Evidence, Traits
from ..lines import Usage
from ..prices import Prices
from ..rates import KNOWN_FORM, plain_name
from ..words import in_dollars
from .finding import RECENT_S, Finding, Habits

SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL"
# By short name: the model that the next cheaper alias stands for in Claude Code 2.1.358.
CHEAPER = {
    "fable": "claude-opus-5-6",
    "mythos": "claude-opus-5-6",
    "opus": "claude-sonnet-5-6",
    "sonnet": "claude-haiku-5-5",
}
# An older model is compared within its generation, as a later one would split the same text into other tokens.
OF_ITS_TIME = {
    "claude-opus-4-5": "claude-sonnet-4-5",
    "claude-opus-4-6": "claude-sonnet-4-6",
    "claude-sonnet-4-5": "claude-haiku-4-5",
    "claude-sonnet-4-6": "claude-haiku-4-5",
}


class Subject(NamedTuple):
    """Work whose model is chosen in one place."""

    kind: str
    skill: str | None
    subagent_type: str | None


def cheaper_model(evidence: Evidence, habits: Habits, skill: str | None) -> Iterator[Finding]:
    def subject_of(traits: Traits) -> Subject | None:
        if traits.kind == "side" or traits.subagent_type == "fork":  # a fork cannot change its model
            return None
        if traits.kind == "main":
            return Subject("main", skill, None)
        return Subject("subagent", traits.skill, None if traits.skill else traits.subagent_type)

    spending: dict[Subject, list[tuple[Usage, float]]] = defaultdict(list)
    for traits, group in evidence.groups.items():
        if subject := subject_of(traits):
            spending[subject] += group.meter.spending()
    for subject, own in spending.items():
        latest = max((when for _, when in own), default=0)
        in_use = {short_name(used.model) for used, when in own if when > latest - RECENT_S}
        for family in (each for each in CHEAPER if each in in_use and not _is_given_up(each, subject, habits)):
            yield from _finding(subject, [each for each in own if short_name(each[0].model) == family], evidence.prices)


def _is_given_up(family: str, subject: Subject, habits: Habits) -> bool:
    """Whether the settings already name a cheaper model for that work."""
    if subject.kind == "main":
        named = habits.variable("ANTHROPIC_MODEL") or str(habits.settings.get("model") or "")
    else:
        is_forced = habits.variable(f"{SUBAGENT_MODEL}_FORCE").lower() in ("1", "true")
        named = habits.variable(SUBAGENT_MODEL) if is_forced else ""
    while family in CHEAPER:
        family = str(short_name(CHEAPER[family]))
        if short_name(named) == family:
            return True
    return False


def _finding(subject: Subject, spending: list[tuple[Usage, float]], prices: Prices) -> Iterator[Finding]:
    """All of `spending` is of one family of models."""
    model = max(spending, key=lambda each: each[1])[0].model
    cheaper = OF_ITS_TIME.get(plain_name(model) or "") or CHEAPER[str(short_name(model))]
    now = then = 0.0
    for used, when in spending:
        form = KNOWN_FORM.fullmatch(used.model or "")
        other = msgspec.structs.replace(used, model=(form["prefix"] if form else "") + cheaper, speed=None)
        was, would_be = prices.of([used], when), prices.of([other], when)
        if not was.unpriced_model and not would_be.unpriced_model:
            now, then = now + was.dollars, then + would_be.dollars
    who, edit = _words_for(subject, str(short_name(cheaper)) if cheaper in CHEAPER.values() else cheaper)
    evidence = (
        f"{who} cost {in_dollars(now)} on {short_name(model)}. The same tokens on {cheaper} cost {in_dollars(then)}."
    )
    yield Finding("cheaper model", now - then, "same tokens", evidence, edit)


def _words_for(subject: Subject, model: str) -> tuple[str, str]:
    """Who it is, and what to change."""
    trial = f"submetrics try {shlex.quote(subject.skill or '')}"
    if subject.kind == "main" and subject.skill:
        edit = f"Put `model: {model}` and `context: fork` in the header of its SKILL.md, and test that with `{trial}`."
        return f"The main conversation's part of {subject.skill}", edit
    if subject.kind == "main":
        edit = f'Set `"model": "{model}"` in Claude Code\'s settings.json, and switch with /model for hard tasks.'
        return "The main conversation", edit
    if subject.skill:
        edit = (
            f"Test it with `{trial} --subagent-model {model}`. To keep it, put `model: {model}` in their agents' "
            "files, or in its SKILL.md if that has `context: fork`. Otherwise have the skill ask for that model."
        )
        return f"The subagents of {subject.skill}", edit
    # Without the second variable, a call that names its model keeps it, and so does a built-in agent such as Plan.
    edit = (
        f"Put `model: {model}` in that agent's file. If it is built in, or its calls name a model, set "
        f'`"{SUBAGENT_MODEL}": "{model}", "{SUBAGENT_MODEL}_FORCE": "1"` under `env` in Claude Code\'s settings.json. '
        "That moves every subagent, also one that now runs on a cheaper model."
    )
    return f"Subagents of the type {subject.subagent_type or '(none)'}", edit
