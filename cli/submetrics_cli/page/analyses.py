"""What `why` and `skill` would say, for the page to show as it is."""

from typing import Any

from submetrics_ledger.advice import advice_on
from submetrics_ledger.advice.finding import Habits
from submetrics_ledger.call import Call
from submetrics_ledger.charges import UNKNOWN, shown
from submetrics_ledger.evidence import Evidence
from submetrics_ledger.plan_use import points_per_run
from submetrics_ledger.runs import Run, finished, runs_in, runs_of
from submetrics_ledger.summary import grouped, sums_of
from submetrics_ledger.versions import versions_of

from ..habits import habits_behind
from ..reports import causes, verdicts
from ..reports.limits import on_points
from ..reports.renderers import for_page
from ..reports.selection import Selection
from ..terminal import printable

Json = dict[str, Any]


class Analyses:
    def __init__(self, calls: list[Call], selection: Selection) -> None:
        self._calls, self._selection, self._chosen = calls, selection, selection.chosen
        self._whole = Evidence(calls, selection.logged.table.prices)
        self._habits = habits_behind(self._chosen, selection.logged, self._whole.charges(), has_skills=True)
        has_all_work = self._chosen.filters.skill is None and selection.scope == "all"
        self._runs = runs_of(calls, self._chosen) if has_all_work else runs_in(self._chosen)

    def of_all(self) -> Json:
        skill = next(iter(self._runs), None) if self._chosen.filters.skill else None
        return _why(self._calls, self._whole, self._habits, skill)

    def of_skills(self) -> list[tuple[str, Json]]:
        skills = grouped(self._calls, ["skill"]).items()
        return [(printable(name or ""), self._of_skill(name, own)) for (name,), own in skills]

    def of_session(self, own: list[Call]) -> Json:
        return _why(own, Evidence(own, self._whole.prices), self._habits)

    def _of_skill(self, name: str | None, own: list[Call]) -> Json:
        runs = self._runs.get(name, []) if name else []
        why = _why(own, self._whole.where(lambda each: each.skill == name), self._habits, name, finished(runs))
        return why | _versions(runs, self._selection) if name else why


def _why(calls: list[Call], evidence: Evidence, habits: Habits, skill: str | None = None, runs: int = 0) -> Json:
    charged, findings = shown(evidence.charges(), is_of_one_skill=bool(skill)), advice_on(evidence, habits, skill)
    return {
        "causes": for_page(causes.sheet_of(charged, sums_of(calls), runs)),
        "advice": list(map(causes.in_words, findings)),
        "lastWord": printable(causes.last_word_on(findings, evidence, skill)),
        "onCauses": causes.ON_UNKNOWN * any(cause == UNKNOWN for cause, _ in charged),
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
    points = points_per_run([each.runs for each in found], selection.windows, selection.logged)
    remarks = [
        *on_points([each.label for each in found], points),
        *verdicts.what_changed(found, prices),
        *verdicts.remarks_on(runs, found, scope, filters),
    ]
    latest = next((each["cells"] for each, version in zip(described, found, strict=True) if version.is_in_use), None)
    return {
        "versions": described,
        "facts": for_page(verdicts.facts_sheet(found, scope)),
        "latest": None if filters.that_cut_runs() else latest,
        "remarks": list(map(printable, remarks)),
    }
