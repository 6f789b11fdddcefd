"""The hook beside the floor: Python starting with `json` and `socket`."""

import itertools
import json
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from submetrics_made_up.session import MadeUpSession, usage
from submetrics_made_up.stage import Stage

from .measure import FLOOR, HOOK, SUBMETRICS, Timer, as_claude_code_runs, medians, peak_mb, report, scratch, timed
from .samples import opened, subagent, turn, write_log

ROUNDS = 60
BUDGET = '[budget]\naction = "stop"\nsession_usd = 1000\nsession_calls = 1000\nday_usd = 1000\ncall_usd = 1000\n'


def beside(floor: float, work: str, seconds: float, at_most: float) -> None:
    report(work, seconds * 1000, "ms")
    report(f"  / the floor of {floor * 1000:.0f} ms", seconds / floor, "×", at_most)


def stops(stage: Stage) -> Timer:
    """Each call times the stop of a new subagent, so that each writes a line."""
    skill = stage.claude_folder / "skills/review/SKILL.md"  # so that its version is worked out too
    skill.parent.mkdir(parents=True)
    skill.write_text("Review the change.\n" * 300, encoding="utf-8")
    session = opened(stage, "stops")
    events = iter([subagent(session, f"a{number}").stop_event() for number in range(ROUNDS + 1)])
    return lambda: timed(stage, HOOK, next(events))


def one_event() -> None:
    with scratch() as direct, scratch() as served, scratch() as large, scratch() as quiet, served.daemon():
        write_log(large.log, 300_000)
        empty, busy = opened(quiet, "empty"), opened(quiet, "busy")
        for number in range(500):
            subagent(busy, f"a{number:016x}", 2, 0)
        while not quiet.log.exists() or quiet.log.read_bytes().count(b"\n") < 500:
            quiet.fire(busy.event("Stop"))
        ends = (partial(timed, quiet, HOOK, session.event("Stop")) for session in (empty, busy))
        floor, *hooks = medians(
            partial(timed, direct, FLOOR), *map(stops, (direct, served, large)), *ends, rounds=ROUNDS
        )
        assert served.ping()["written"] == ROUNDS + 1
    beside(floor, "SubagentStop, 1 MB and 50 requests", hooks[0], 1.35)
    beside(floor, "the same with the daemon", hooks[1], 0.9)
    report("the same with 300,000 lines in the log / a new log", hooks[2] / hooks[0], "×", 1.1)
    beside(floor, "Stop with no subagents", hooks[3], 1.1)
    beside(floor, "Stop with 500 subagents, all logged", hooks[4], 1.25)


def long_conversation(*, has_daemon: bool) -> None:
    with scratch() as stage, stage.daemon() if has_daemon else nullcontext():
        session = opened(stage, "long")
        main = session.main()
        for _ in range(400):
            turn(main)

        def one_more_turn() -> float:
            turn(main)
            return timed(stage, HOOK, session.event("Stop"))

        unread = timed(stage, HOOK, session.event("SessionEnd"))
        stage.fire(session.event("SessionStart", source="resume"))
        floor, stop = medians(partial(timed, stage, FLOOR), one_more_turn, rounds=ROUNDS)
        logged = Path(stage.places.main.log).read_bytes().splitlines()
        assert len({json.loads(line)["prompt_id"] for line in logged}) == 400 + ROUNDS + 1
    how = "with the daemon" if has_daemon else "direct"
    beside(floor, f"Stop after one more turn of 20 MB, {how}", stop, 0.9 if has_daemon else 1.35)
    report("SessionEnd with all of it unread", unread, "s", 1.5)


def checks() -> None:
    def check(stage: Stage, session: MadeUpSession, **event: str) -> Timer:
        uses = (f"toolu_{number}" for number in itertools.count())
        command = as_claude_code_runs(stage, "PreToolUse")
        return lambda: timed(stage, command, session.event("PreToolUse", tool_use_id=next(uses), **event))

    with scratch() as free, scratch() as limited, free.daemon(), limited.daemon():
        config = limited.home / ".config/submetrics/config.toml"
        config.parent.mkdir(parents=True)
        config.write_text(BUDGET, encoding="utf-8")
        busy = opened(limited, "busy")
        for number in range(50):
            busy.start(f"a{number}", "[review] read").work([usage()] * 10)
        floor, unlimited, tool, call = medians(
            partial(timed, free, FLOOR),
            check(free, opened(free, "s"), tool_name="Bash"),
            check(limited, busy, tool_name="Bash", agent_id="a1"),
            check(limited, busy, tool_name="Agent"),
            rounds=ROUNDS,
        )
    beside(floor, "a tool use with no budget", unlimited, 0.2)
    beside(floor, "a tool use with a budget and 50 subagents running", tool, 1.2)
    beside(floor, "starting a subagent under that budget", call, 1.2)


def status_line() -> None:
    with scratch() as stage:
        session = opened(stage, "status")
        main, status = session.main(), session.event("Status")
        for number in range(20):
            turn(main)
            subagent(session, f"a{number}")
        running = session.start("running", "[review] read")

        def line(after: Callable[[], object] = tuple) -> float:
            after()
            return timed(stage, [SUBMETRICS, "statusline"], status)

        floor, idle, after_turn, after_request = medians(
            partial(timed, stage, [sys.executable, *FLOOR[1:]]),  # the Python that the command runs on
            line,
            partial(line, partial(turn, main)),
            partial(line, partial(running.work, [usage()])),
            rounds=ROUNDS,
        )
    beside(floor, "statusline when nothing has changed", idle, 1.5)
    beside(floor, "statusline after a turn", after_turn, 1.5)
    beside(floor, "statusline after a subagent's request", after_request, 1.5)


def large_transcripts() -> None:
    with scratch() as stage:
        session = opened(stage, "large")
        small, large = (subagent(session, f"a{mb}", 50 * mb, mb * 10**6).stop_event() for mb in (10, 100))
        times = medians(partial(timed, stage, HOOK, small), partial(timed, stage, HOOK, large), rounds=5)
        report("a transcript of 100 MB / one of 10 MB", times[1] / times[0], "×", 10)
        report("its peak memory", peak_mb(stage, HOOK, large), "MB", 60)


def burst(stage: Stage, command: Sequence[str], events: list[dict[str, Any]]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(64) as pool:
        list(pool.map(partial(timed, stage, command), events))
    return time.perf_counter() - start


def bursts() -> None:
    for has_daemon in (False, True):
        with scratch() as stage, stage.daemon() if has_daemon else nullcontext():
            sessions = itertools.cycle([opened(stage, f"s{number}") for number in range(4)])
            events = [subagent(next(sessions), f"a{number}", 5, 50_000).stop_event() for number in range(1000)]
            before, hooks, after = (burst(stage, command, events) for command in (FLOOR, HOOK, FLOOR))
            stage.fire(next(sessions).event("Stop"))
            assert stage.log.read_bytes().count(b"\n") == len(events)
        how = "with the daemon" if has_daemon else "direct"
        report(f"1,000 hooks, 64 at a time, {how} / as many floors", 2 * hooks / (before + after), "×", 1.4)


def main() -> None:
    one_event()
    long_conversation(has_daemon=False)
    long_conversation(has_daemon=True)
    checks()
    status_line()
    large_transcripts()
    bursts()
