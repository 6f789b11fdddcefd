"""What `--fail-over` found, in words."""

from collections.abc import Iterator, Mapping

from submetrics_ledger.ci_gate import Outcome, is_over, outcome_of, outcome_of_all
from submetrics_ledger.comparison import MIN_RUNS, Comparison
from submetrics_ledger.runs import finished
from submetrics_ledger.words import counted


def outcome_in_words(compared: Mapping[str, Comparison], limit: float, noun: str) -> Iterator[str]:
    """`noun` says what the keys name."""
    over = f"over {limit * 100:g}% more than before"
    outcomes = {name: outcome_of(each, limit) for name, each in compared.items()}
    for name, each in compared.items():
        if each.verdict == "worse":
            yield f"Failed: {name} passes its check clearly less often."
        elif outcomes[name] is Outcome.FAILED:
            yield f"Failed: {name} costs {over}." if finished(each.after) else f"Failed: no run of {name} finished."
        elif outcomes[name] is Outcome.NOT_JUDGED and is_over(each, limit) and each.verdict == "no clear change":
            more = each.runs_to_settle()
            settle = f" About {counted(more, 'more run')} on each side would settle it." if more else ""
            yield f"Not judged: {name} cost {over}, but that could be chance.{settle}"
        elif outcomes[name] is Outcome.NOT_JUDGED:
            needs = zip(each.runs_needed, ("before", "after"), strict=True)
            lacking = " and ".join(f"{counted(count, 'more run')} {side}" for count, side in needs if count)
            yield f"Not judged: {name} ({each.verdict})." + f" It needs {lacking}." * bool(lacking)
    if outcome_of_all(compared.values(), limit) is Outcome.PASSED:
        yield f"Passed: no {noun} costs {over}."
    elif all(each is None for each in outcomes.values()):
        yield f"Not judged: no {noun} has {MIN_RUNS} runs on both sides."
