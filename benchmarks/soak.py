"""2,000 calls and 400 turns, each event sent twice, 32 hooks at a time, through a seeded series of faults."""

import json
import random
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from submetrics_collector import files
from submetrics_collector.log import logfile, spool
from submetrics_collector.log.places import Places
from submetrics_made_up.session import MadeUpSession, usage
from submetrics_made_up.stage import Stage

from .measure import HOOK, report, scratch

CALLS, TURNS, SESSIONS, FAULTS, SEED = 2000, 400, 20, 130, 1


class Soak:
    def __init__(self, stage: Stage, *, has_daemon: bool) -> None:
        self.stage = stage
        self.draw = random.Random(SEED)
        self.daemon = stage.start_daemon()
        if not has_daemon:
            self.fault_kill_daemon()
        self.faults = [name for name in dir(self) if name.startswith("fault_") and (has_daemon or "daemon" not in name)]
        self.hooks: set[subprocess.Popen[bytes]] = set()
        self.retired: list[Path] = []
        self.room = resource.RLIM_INFINITY
        self.slowest = 0.0
        self.noisy = 0

    def fire(self, event: dict[str, Any]) -> None:
        start, pipe = time.monotonic(), subprocess.PIPE
        with subprocess.Popen(HOOK, stdin=pipe, stdout=pipe, stderr=pipe, env=self.stage.environment) as hook:
            resource.prlimit(hook.pid, resource.RLIMIT_FSIZE, (self.room, resource.RLIM_INFINITY))
            self.hooks.add(hook)
            said = hook.communicate(json.dumps(event).encode())
            self.hooks.discard(hook)
        self.noisy += any(said) or hook.returncode not in (0, -signal.SIGKILL)
        self.slowest = max(self.slowest, time.monotonic() - start)

    def fault_kill_daemon(self) -> None:
        self.daemon.kill()
        self.daemon.wait()

    def fault_restart_daemon(self) -> None:
        self.daemon.terminate()
        self.daemon.wait()
        self.daemon = self.stage.start_daemon()

    def fault_freeze_daemon(self) -> None:
        self.daemon.send_signal(signal.SIGSTOP)
        time.sleep(self.draw.uniform(0, 1.5))
        self.daemon.send_signal(signal.SIGCONT)

    def fault_kill_hooks(self) -> None:
        for hook in list(self.hooks)[:8]:
            hook.kill()

    def fault_tear_a_line(self) -> None:
        with self.locked(self.either_log()) as log:
            logfile.append(log, b'{"ts":"2026-')

    def fault_hold_lock(self) -> None:
        with self.locked(self.either_log()):
            time.sleep(self.draw.uniform(0, 2.5))

    def fault_fill_disk(self) -> None:
        self.room = self.draw.choice([0, files.stat(self.either_log().log).size + 300])
        time.sleep(0.3)
        self.room = resource.RLIM_INFINITY

    def fault_move_log(self) -> None:
        with self.locked(places := self.either_log()) as log:
            logfile.repair_end(log, places)
            self.retired.append(Path(places.log).rename(self.stage.home / f"old-{len(self.retired)}"))

    def fault_empty_log(self) -> None:
        with self.locked(places := self.either_log()):
            Path(places.log).write_bytes(b"")

    def fault_damage_checkpoints(self) -> None:
        for path in Path(self.stage.places.sessions).glob("*/*checkpoint"):
            path.write_bytes(path.read_bytes().replace(b"1", b"2"))

    def fault_delete_checkpoints(self) -> None:
        shutil.rmtree(self.stage.places.sessions, ignore_errors=True)

    def either_log(self) -> Places:
        return self.draw.choice([self.stage.places, self.stage.places.main])

    def locked(self, places: Places) -> logfile.Locked:
        return logfile.Locked(places, time.monotonic() + 60)


def totals(log: Path) -> Counter[str]:
    """Summed by jq, which also shows that jq reads the log."""
    query = 'map(.name = if .kind == "main" then .prompt_id else .agent_id end) | group_by(.name) '
    query += "| map({key: .[0].name, value: (map(.total_tokens) | add)}) | from_entries"
    return Counter(json.loads(subprocess.run(["jq", "-s", query, log], capture_output=True, check=True).stdout))


def main() -> None:
    for has_daemon in (True, False):
        print("with the daemon" if has_daemon else "with no daemon")
        run(has_daemon=has_daemon)


def run(*, has_daemon: bool) -> None:
    with scratch() as stage:
        soak = Soak(stage, has_daemon=has_daemon)
        sessions = [MadeUpSession(stage.claude_folder, f"s{number}") for number in range(SESSIONS)]
        billed = Counter({f"a{number}": number + 1 for number in range(CALLS)})
        events = 2 * [
            soak.draw.choice(sessions).start(name, "[x] y").finish(usage(n, 0, 0, 0)) for name, n in billed.items()
        ]
        soak.draw.shuffle(events)
        turns = Counter({f"p{number}": number + 1 for number in range(TURNS)})
        mains = [session.main() for session in sessions]
        faults = soak.draw.choices(soak.faults, k=FAULTS)
        try:
            with ThreadPoolExecutor(32) as pool:
                for number, fault in enumerate(faults):
                    fired = [pool.submit(soak.fire, event) for event in events[number::FAULTS]]
                    for prompt in list(turns)[number::FAULTS]:
                        (main := soak.draw.choice(mains)).ask(prompt)
                        main.finish(usage(turns[prompt], 0, 0, 0))
                        fired += [pool.submit(soak.fire, main.session.event("Stop")) for _ in range(2)]
                    time.sleep(soak.draw.uniform(0, 0.3))
                    getattr(soak, fault)()
                    for each in fired:
                        each.result()
            for session in sessions:
                soak.fire(session.event("Stop"))
        finally:
            soak.fault_kill_daemon()
        logs, billed = (stage.log, Path(stage.places.main.log)), billed + turns
        logged = totals(logs[0]) + totals(logs[1])
        report("faults", len(faults), "")
        report("calls and turns lost", len(billed - logged) + len(spool.waiting(stage.places)), "", 0)
        report(
            "calls and turns doubled within a log",
            sum(len(totals(log) - billed) for log in (*logs, *soak.retired)),
            "",
            0,
        )
        report("hooks that spoke or failed", soak.noisy, "", 0)
        report("the slowest hook", soak.slowest, "s", 5)
