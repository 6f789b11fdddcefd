"""`summary` beside the README's jq query, on the same logs."""

from functools import partial

from .measure import SUBMETRICS, medians, peak_mb, report, scratch, timed
from .samples import write_log

BY_SKILL = "group_by(.skill) | map({skill: .[0].skill, total: map(.total_tokens // 0) | add})"


def main() -> None:
    with scratch() as stage:
        summaries = {}
        for count in (1, 5000, 100_000, 1_000_000):
            write_log(stage.home / str(count), count)
            summaries[count] = [SUBMETRICS, "summary", "-f", str(stage.home / str(count))]
        timers = {count: partial(timed, stage, command) for count, command in summaries.items()}
        one, few = medians(timers[1], timers[5000], rounds=15)
        jq = partial(timed, stage, ["jq", "-s", BY_SKILL, str(stage.home / "100000")])
        theirs, many = medians(jq, timers[100_000], rounds=7)
        for seed in range(50):
            write_log(stage.home / f"team/{seed}.jsonl", 20_000, seed)
        team = partial(timed, stage, [SUBMETRICS, "summary", "-f", str(stage.home / "team")])
        tenth, million, fifty = medians(timers[100_000], timers[1_000_000], team, rounds=3)
        report("summary of 100,000 lines", many, "s")
        report("jq / summary, 100,000 lines", theirs / many, "×", at_least=4)
        report("1,000,000 lines / 100,000", million / tenth, "×", 10)
        report("peak memory for 1,000,000 lines", peak_mb(stage, summaries[1_000_000]), "MB", 600)
        report("50 logs of 20,000 lines / one of 1,000,000", fifty / million, "×", 1.5)
        report("5,000 lines / one", few / one, "×", 1.3)
