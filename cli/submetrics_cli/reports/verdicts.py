"""A skill's versions and their comparisons, as text and as rows. `skill`, `compare` and the page all use these."""

from collections.abc import Callable, Iterator, Sequence

from submetrics_ledger.comparison import MIN_RUNS, Comparison
from submetrics_ledger.filters import Filters
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import Run, called_skills, cost_per_run, finished, members_of
from submetrics_ledger.scopes import Scope
from submetrics_ledger.versions import Version
from submetrics_ledger.words import counted

from . import cells
from .output import Row
from .sheets import Column, Kind, R, Sheet, count, figure, name, text

VERDICT_STYLES = {"cheaper": "green", "dearer": "red", "worse": "red", "maybe worse": "yellow"}
IN_USE, ON_SUBAGENTS = "◀", "†"
MOST_CAUSES, MOST_EXPLAINED, MOST_CALLED = 4, 3, 5
ONE_LACKS_MAIN = f"{ON_SUBAGENTS} At least one side has no main lines, so they are compared on subagents alone."


def per_run(runs: Sequence[Run], scope: Scope) -> str:
    return str(cost_per_run(runs, scope) or cells.NONE)


def per_run_usd(runs: Sequence[Run], scope: Scope) -> float | None:
    cost = cost_per_run(runs, scope)
    return cost.usd if cost else None


VERSION: Column[Version] = name("Version", lambda each: each.label + f" {IN_USE}" * each.is_in_use)


def sheet_of(versions: list[Version], scope: Scope) -> Sheet[Version]:
    columns: list[Column[Version]] = [
        VERSION,
        count("Runs", lambda each: len(each.runs)),
        count("Finished", lambda each: finished(each.runs)),
        figure("Per run", lambda each: cost_per_run(each.runs, scope)),
        *change_columns(lambda each: each.comparison, scope),
    ]
    return Sheet(columns, versions)


def facts_sheet(versions: list[Version], scope: Scope) -> Sheet[Version]:
    def half(title: str, own: Scope) -> Column[Version]:
        return figure(title, lambda each: cost_per_run(each.runs, own) if scope in (Scope.ALL, own) else None)

    columns = [
        VERSION,
        text("First run", lambda each: cells.moment(each.runs[0].started(scope))),
        half("Main", Scope.MAIN),
        half("Subagents", Scope.SUBAGENTS),
        figure("Time", lambda each: each.median_seconds(scope), cells.duration),
        figure("Context", lambda each: each.median_context_tokens, lambda tokens: cells.tokens(round(tokens))),
        name("Models", lambda each: ", ".join(each.models)),
    ]
    return Sheet(columns, versions)


def what_changed(versions: list[Version], prices: Prices) -> Iterator[str]:
    for each in versions[-MOST_EXPLAINED:]:
        if each.comparison and (words := causes_moved(each.comparison, prices)):
            yield f"What changed in {each.label}: {words}"


def change_columns(comparison_of: Callable[[R], Comparison | None], scope: Scope) -> list[Column[R]]:
    def change(compared: Comparison) -> str:
        return ("" if compared.change is None else _percent(compared.change)) + ON_SUBAGENTS * (compared.scope != scope)

    def verdict(row: R) -> str:
        return compared.verdict if (compared := comparison_of(row)) else ""

    return [
        figure("Change", comparison_of, change, ""),
        Column(
            "95% interval", Kind.TEXT, comparison_of, lambda each: " to ".join(map(_percent, each.interval or ())), ""
        ),
        Column("Verdict", Kind.TEXT, verdict, style=lambda row: VERDICT_STYLES.get(verdict(row), "dim")),
    ]


def _percent(change: float) -> str:
    """A bound just beside zero must not look as if it were zero."""
    return f"{change:+.1%}" if 0.0005 <= abs(change) < 0.005 else f"{change:+z.0%}"


def change_fields(compared: Comparison | None) -> Row:
    low, high = (compared and compared.interval) or (None, None)
    change, verdict = (compared.change, compared.verdict) if compared else (None, None)
    return {"change": change, "change_low": low, "change_high": high, "verdict": verdict}


def moved_rows(compared: Comparison, prices: Prices) -> list[Row]:
    return [{**cause._asdict(), "change_usd": usd} for cause, usd in compared.causes_moved(prices)]


def causes_moved(compared: Comparison, prices: Prices) -> str:
    changes = [each for each in compared.causes_moved(prices)[:MOST_CAUSES] if abs(each[1]) >= 0.0001]
    words = (f"{cells.cause(cause)} {'+' if usd > 0 else '-'}{cells.dollars(abs(usd))}" for cause, usd in changes)
    return f"{', '.join(words)} per run." if changes else ""


def called_rows(runs: Sequence[Run], scope: Scope) -> list[Row]:
    return [{"skill": name, **cost.fields()} for name, cost in called_skills(runs, scope).items()]


def what_they_called(runs: Sequence[Run], scope: Scope) -> str:
    """The other skills in these runs, with their part of the cost per run."""
    called, count = list(called_skills(runs, scope).items()), finished(runs)
    named = [f"{name} {cost.divided_by(count)}" for name, cost in called[:MOST_CALLED] if count]
    return ", ".join(named) + f" and {len(called) - MOST_CALLED:,} more" * (len(called) > MOST_CALLED and count > 0)


def unfinished(runs: Sequence[Run]) -> Iterator[str]:
    if count := len(runs) - finished(runs):
        yield f"{counted(count, 'run')} did not finish." + " Their cost is shared among those that did." * (
            count < len(runs)
        )
    if cut := [run for run in runs if run.over_budget]:
        denied = sum(run.denied_calls for run in cut)
        detail = f" and denied {counted(denied, 'call')}" * bool(denied)
        yield f"A budget cut {counted(len(cut), 'run')} short{detail}."


def remarks_on(every: Sequence[Run], versions: list[Version], scope: Scope, filters: Filters) -> Iterator[str]:
    runs = [run for each in versions for run in each.runs]
    if tried := len(every) - len(runs):
        yield f"The versions leave out {counted(tried, 'run')} of `submetrics try`."
        if not runs:
            return
    if cutting := " and ".join(filters.that_cut_runs()):
        yield f"With {cutting}, this compares only a part of each run. The whole skill may have changed differently."
    if any(each.is_in_use for each in versions):
        yield f"{IN_USE} marks the version of the latest run."
    for each in versions[-MOST_EXPLAINED:]:
        if called := what_they_called(each.runs, scope):
            yield f"A run of {each.label} includes the skills that it calls: {called}."
    if scope is Scope.ALL and not cutting and all(member.is_by_tag for member in members_of(runs, scope)):
        yield "This skill is known by its tag alone, so its runs leave out the turn that starts its subagents."
    yield from _on_verdicts(versions, scope)
    yield from unfinished(runs)
    if any(each.version is None for each in versions):
        yield (
            "A run has no version if the skill's files were not found, or had changed by the time it was logged and "
            "no commit in git matches the text that it loaded."
        )


def _on_verdicts(versions: list[Version], scope: Scope) -> Iterator[str]:
    comparisons = {each.label: each.comparison for each in versions if each.comparison}
    verdicts = {each.verdict: each for each in comparisons.values()}  # the latest with each
    if not comparisons:
        yield "No two known versions to compare yet."
    if any(each.scope != scope for each in comparisons.values()):
        yield f"{ONE_LACKS_MAIN} `submetrics backfill` adds those of the last 30 days."
    if few := verdicts.get("too few runs"):
        needs = zip(few.runs_needed[::-1], ("of the later version", "of the earlier one"), strict=True)
        more = " and ".join(f"{count} more {which}" for count, which in needs if count)
        yield f"A verdict needs {MIN_RUNS} runs of each version: {more}."
    for label, each in comparisons.items():
        if each.verdict == "incomplete" and each.doubt:
            yield f"{label} gets no verdict, as {each.doubt}."
    if "other context" in verdicts:
        yield "Runs that start later in a conversation cost more, and here that alone could explain the change."
    if "other projects" in verdicts:
        yield "Versions that share no project may be different skills, and get no verdict."
