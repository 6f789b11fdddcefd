"""What `why` and `skill` would say, for the page to show as it is."""

from typing import Any

from submetrics_ledger.advice import advice_on
from submetrics_ledger.advice.finding import Habits
from submetrics_ledger.call import Call
from submetrics_ledger.charges import shown
from submetrics_ledger.evidence import Evidence
from submetrics_ledger.runs import Run, finished, runs_in, runs_of
from submetrics_ledger.summary import grouped, sums_of
from submetrics_ledger.versions import versions_of

from ..habits import habits_behind
from ..reports import causes, verdicts
from ..reports.renderers import for_page
from ..reports.selection import Selection
from ..terminal import printable

Json = dict[str, Any]


def analyses_of(calls: list[Call], selection: Selection) -> Json:
    """For all calls, and as lists of pairs for each skill and each session by its name."""
    prices = selection.logged.table.prices
    whole = Evidence(calls, prices)
    habits = habits_behind(selection.chosen, selection.logged, whole.charges(), has_skills=True)
    has_all_work = selection.chosen.filters.skill is None and selection.scope == "all"
    runs_by_skill = runs_of(calls, selection.chosen) if has_all_work else runs_in(selection.chosen)

    def of_skill(name: str | None, own: list[Call]) -> Json:
        runs = runs_by_skill.get(name, []) if name else []
        why = _why(own, whole.where(lambda each: each.skill == name), habits, name, finished(runs))
        return why | _versions(runs, selection) if name else why

    def of_session(name: str | None, own: list[Call]) -> Json:
        return _why(own, Evidence(own, prices), habits)

    return {
        "all": _why(
            calls,
            whole,
            habits,
            next(iter(runs_by_skill)) if selection.chosen.filters.skill and runs_by_skill else None,
        ),
        **{
            key: [(printable(name or ""), analyse(name, own)) for (name,), own in grouped(calls, [key]).items()]
            for key, analyse in (("skill", of_skill), ("session", of_session))
        },
    }


def _why(calls: list[Call], evidence: Evidence, habits: Habits, skill: str | None = None, runs: int = 0) -> Json:
    charged, findings = shown(evidence.charges(), is_of_one_skill=bool(skill)), advice_on(evidence, habits, skill)
    return {
        "causes": for_page(causes.sheet_of(charged, sums_of(calls), runs)),
        "advice": list(map(causes.in_words, findings)),
        "lastWord": printable(causes.last_word_on(findings, evidence, skill)),
    }


def _versions(runs: list[Run], selection: Selection) -> Json:
    scope, prices, filters = selection.scope, selection.logged.table.prices, selection.chosen.filters
    found = versions_of(runs, scope, prices)
    described: list[Json] = [
        {
            "label": printable(version.label),
            "cells": cells,
            "perRun": verdicts.per_run_usd(version.runs, scope),
            "runs": [
                (run.spent(scope).usd, printable(run.members[0].session or ""), run.is_finished) for run in version.runs
            ],
        }
        for version, cells in zip(found, for_page(verdicts.sheet_of(found, scope)), strict=True)
    ]
    remarks = [*verdicts.what_changed(found, prices), *verdicts.remarks_on(runs, found, scope, filters)]
    latest = next((each["cells"] for each, version in zip(described, found, strict=True) if version.is_in_use), None)
    return {
        "versions": described,
        "latest": None if filters.that_cut_runs() else latest,
        "remarks": list(map(printable, remarks)),
    }
