"""What `why` and `skill` would say, for the page to show as it is."""

from typing import Any

from submetrics_ledger.advice import advice_on, opening_tokens_in
from submetrics_ledger.call import Call
from submetrics_ledger.charges import Charges, charges_of, shown
from submetrics_ledger.evidence import Evidence
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import Run, finished, runs_in, runs_of
from submetrics_ledger.summary import grouped, sums_of
from submetrics_ledger.versions import versions_of

from ..reports import causes, verdicts
from ..reports.renderers import for_page
from ..reports.selection import Selection
from ..terminal import printable

Json = dict[str, Any]


def analyses_of(calls: list[Call], selection: Selection) -> Json:
    """For all calls, and as lists of pairs for each skill and each session by its name."""
    prices, opening_tokens = selection.logged.table.prices, opening_tokens_in(selection.logged)
    has_all_work = selection.chosen.filters.skill is None and selection.scope == "all"
    runs_by_skill = runs_of(calls, selection.chosen) if has_all_work else runs_in(selection.chosen)

    def of_skill(name: str | None, own: list[Call]) -> Json:
        runs = runs_by_skill.get(name, []) if name else []
        why = _why(own, prices, finished(runs), opening_tokens if name else None)
        return why | _versions(runs, selection) if name else why

    def of_session(name: str | None, own: list[Call]) -> Json:
        return {"causes": _causes(own, charges_of(own, prices))}

    return {
        "all": _why(calls, prices),
        **{
            key: [(printable(name or ""), analyse(name, own)) for (name,), own in grouped(calls, [key]).items()]
            for key, analyse in (("skill", of_skill), ("session", of_session))
        },
    }


def _causes(calls: list[Call], charges: Charges, runs: int = 0) -> list[Json]:
    return for_page(causes.sheet_of(shown(charges), sums_of(calls), runs))


def _why(calls: list[Call], prices: Prices, runs: int = 0, opening_tokens: int | None = None) -> Json:
    evidence = Evidence(calls, prices)
    charges, findings, total = evidence.charges(), advice_on(evidence, opening_tokens), sums_of(calls)
    advice = [list(map(printable, (causes.headline(each, total), each.evidence, each.edit))) for each in findings]
    return {"causes": _causes(calls, charges, runs), "advice": advice, "lastWord": causes.last_word_on(findings)}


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
