"""`summary` beside the README's jq query on the same logs."""

import json
import shutil
from functools import partial
from pathlib import Path

from submetrics_collector.log.places import main_log_of
from submetrics_made_up.stage import Stage

from .measure import SUBMETRICS, Timer, medians, peak_mb, report, scratch, timed
from .samples import lines, write_log, write_logs

BY_SKILL = "group_by(.skill) | map({skill: .[0].skill, total: map(.total_tokens // 0) | add})"
NEW_LINES = (next(lines(1, seed, days=0)) for seed in range(100, 1000))


def summary(log: Path, *options: str) -> list[str]:
    return [SUBMETRICS, "summary", "-f", str(log), *options]


def append_line(log: Path) -> None:
    with log.open("a", encoding="utf-8") as file:
        file.write(json.dumps(next(NEW_LINES)) + "\n")


def after_a_new_line(stage: Stage, log: Path) -> Timer:
    def timer() -> float:
        append_line(log)
        return timed(stage, summary(log))

    return timer


def without_an_index(stage: Stage, log: Path) -> float:
    shutil.rmtree(stage.home / ".cache", ignore_errors=True)
    return timed(stage, summary(log))


def every_call_as_json() -> None:
    with scratch() as stage:
        write_log(stage.log, 200_000)
        report(
            "peak memory of log --format json for 200,000 lines",
            peak_mb(stage, [SUBMETRICS, "log", "--format", "json"]),
            "MB",
            150,
        )


def with_main_lines() -> None:
    with scratch() as stage:
        one, tenth, million = (stage.home / name for name in ("one", "tenth", "million"))
        for log, count in ((one, 2), (tenth, 100_000), (million, 1_000_000)):
            write_logs(log, count)
        jq = partial(timed, stage, ["jq", "-s", BY_SKILL, str(tenth), main_log_of(str(tenth))])
        theirs, many, most = medians(jq, *(after_a_new_line(stage, log) for log in (tenth, million)), rounds=5)
        report("half of them main lines: jq / summary of 100,000", theirs / many, "×", at_least=12)
        report("half of them main lines: 1,000,000 / 100,000", most / many, "×", 4)
        timers = (partial(timed, stage, each) for each in (summary(one), summary(million, "--since", "today")))
        small, today = medians(*timers, rounds=15)
        report("half of them main lines: --since today / a log of two lines", today / small, "×", 1.5)


def analyses() -> None:
    with scratch() as stage:
        write_log(stage.log, 100_000)
        why, html, compare = (
            [SUBMETRICS, *each] for each in (["why"], ["html", "-o", "-"], ["compare", *[str(stage.log)] * 2])
        )
        usual, causes, page = medians(*(partial(timed, stage, each) for each in ([SUBMETRICS], why, html)), rounds=2)
        report("why of 100,000 lines", causes, "s")
        report("writing their page", page, "s")
        report("why of 100,000 lines / summary", causes / usual, "×", 5)
        report("writing their page / summary", page / usual, "×", 15)
        for command in (why, html, compare):
            report(f"peak memory of {command[1]}", peak_mb(stage, command), "MB", 300)


def main() -> None:
    analyses()
    with_main_lines()
    every_call_as_json()
    with scratch() as stage:
        one, tenth, million, team = (stage.home / name for name in ("one", "tenth", "million", "team"))
        for log, count in ((one, 1), (tenth, 100_000), (million, 1_000_000)):
            write_log(log, count)
        for seed in range(50):
            write_log(team / f"{seed}.jsonl", 20_000, seed)
        report("the first summary of 100,000 lines", medians(partial(without_an_index, stage, tenth), rounds=3)[0], "s")
        timers = (partial(timed, stage, each) for each in (summary(one), summary(million, "--since", "today")))
        small, today = medians(*timers, rounds=15)
        report("--since today of 1,000,000 lines / a log of one line", today / small, "×", 1.5)

        jq = partial(timed, stage, ["jq", "-s", BY_SKILL, str(tenth)])
        growing = (after_a_new_line(stage, log) for log in (tenth, million))
        whole = (partial(timed, stage, each) for each in (summary(team), summary(million, "--by", "project")))
        theirs, many, most, fifty, by_project = medians(jq, *growing, *whole, rounds=5)
        report("summary of 100,000 lines, one of them new", many, "s")
        report("jq", theirs, "s")
        report("summary of 1,000,000 lines, one of them new", most, "s")
        report("jq / summary of 100,000", theirs / many, "×", at_least=12)
        report("1,000,000 lines / 100,000", most / many, "×", 4)
        append_line(million)
        report("peak memory for 1,000,000 lines", peak_mb(stage, summary(million)), "MB", 150)
        report("--by project of 1,000,000 lines / by skill", by_project / most, "×")
        report("50 logs of 20,000 lines / one of 1,000,000", fifty / most, "×", 1.5)
