"""What `why` and `skill` would say, for the page to show as it is."""

from collections import defaultdict
from typing import Any

from submetrics_ledger.advice import advice_on, opening_tokens_in
from submetrics_ledger.call import Call
from submetrics_ledger.causes import Charges, charges_of, joined, shown
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import Run, finished, runs_in
from submetrics_ledger.summary import grouped, sums_of
from submetrics_ledger.versions import versions_of

from ..reports import causes, versions
from ..reports.selection import Selection
from ..terminal import printable

Json = dict[str, Any]


def analyses_of(calls: list[Call], selection: Selection) -> Json:
    """For all calls, and as lists of pairs for each skill and each session by its name."""
    prices, opening_tokens = selection.logged.table.prices, opening_tokens_in(selection.logged)
    charges: defaultdict[tuple[str, str | None], list[Charges]] = defaultdict(list)
    for (skill, session), group in grouped(calls, ["skill", "session"]).items():  # each call is charged once
        own = charges_of(group, prices)
        for key in (("skill", skill), ("session", session), ("all", None)):
            charges[key].append(own)

    runs_by_skill = runs_in(selection.chosen)

    def of_skill(name: str | None, own: list[Call]) -> Json:
        runs = runs_by_skill.get(name, []) if name else []
        why = _why(own, joined(charges["skill", name]), prices, finished(runs), opening_tokens if name else None)
        return why | _versions(runs, selection) if name else why

    def of_session(name: str | None, own: list[Call]) -> Json:
        return {"causes": _causes(own, joined(charges["session", name]))}

    return {
        "all": _why(calls, joined(charges["all", None]), prices),
        **{
            key: [(printable(name or ""), analyse(name, own)) for (name,), own in grouped(calls, [key]).items()]
            for key, analyse in (("skill", of_skill), ("session", of_session))
        },
    }


def _causes(calls: list[Call], charges: Charges, runs: int = 0) -> list[Json]:
    rows = causes.cells_of(shown(charges), sums_of(calls), runs)
    return [{**dict(zip(causes.HEADERS, map(printable, texts), strict=False)), "Share": share} for texts, share in rows]


def _why(calls: list[Call], charges: Charges, prices: Prices, runs: int = 0, opening_tokens: int | None = None) -> Json:
    findings, total = advice_on(calls, charges, prices, opening_tokens), sums_of(calls)
    advice = [list(map(printable, (causes.headline(each, total), each.evidence, each.edit))) for each in findings]
    return {"causes": _causes(calls, charges, runs), "advice": advice, "lastWord": causes.last_word_on(findings)}


def _versions(runs: list[Run], selection: Selection) -> Json:
    scope, prices, filters = selection.scope, selection.logged.table.prices, selection.chosen.filters
    found = versions_of(runs, scope, prices)
    headers = [header.lstrip("<|") for header in versions.HEADERS]
    described: list[Json] = [
        {
            "label": printable(version.label),
            "cells": dict(zip(headers, map(printable, versions.cells_of(version, scope)), strict=True)),
            "perRun": versions.per_run_usd(version.runs, scope),
            "runs": [
                (run.spent(scope).usd, printable(run.members[0].session or ""), run.is_finished) for run in version.runs
            ],
        }
        for version in found
    ]
    remarks = [*versions.what_changed(found, prices), *versions.remarks_on(found, scope, filters)]
    latest = next((each["cells"] for each, version in zip(described, found, strict=True) if version.is_in_use), None)
    return {
        "versions": described,
        "latest": None if filters.that_cut_runs() else latest,
        "remarks": list(map(printable, remarks)),
    }
