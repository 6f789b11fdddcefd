"""Checks of the log, and of what should be in it."""

import os
import shlex
import stat
import time
from collections.abc import Iterator
from typing import Any

from submetrics_collector import clock, files
from submetrics_collector.log import spool, troubles
from submetrics_collector.log.fields import is_main
from submetrics_collector.log.places import Places
from submetrics_ledger.errors import UserError
from submetrics_ledger.scan import Scan, skipped_in
from submetrics_ledger.words import counted

from ..past_work import PastWork
from .finding import RECENT_S, Finding

GRACE_S = 600  # the next hook will see to what is younger


def log(places: Places) -> Iterator[Finding]:
    path = shlex.quote(places.log)
    if not os.path.exists(places.log):
        yield Finding("log", "ok", f"{places.log} will be created with its first line")
        return
    mode = stat.S_IMODE(os.stat(places.log).st_mode)
    if not mode & stat.S_IWUSR or not os.access(places.log, os.R_OK | os.W_OK):
        yield Finding("log mode", "problem", f"the log cannot be written (mode {mode:04o})", f"Run `chmod 600 {path}`.")
    elif mode & 0o077:
        yield Finding("log mode", "warning", f"others may read the log (mode {mode:04o})", f"Run `chmod 600 {path}`.")

    scan = Scan()
    try:
        with open(places.log, "rb") as file:
            count = sum(1 for _ in scan.read_on(file))
        skipped = skipped_in({places.log: scan})
    except (OSError, UserError) as error:
        yield Finding("log", "problem", str(error), "Move it away, then run `submetrics backfill`.")
        return
    if skipped.count:
        message = f"{counted(skipped.count, 'bad line')}, which jq may stop at: {'; '.join(skipped.named[:5])}"
        yield Finding("log", "problem", message, "Delete those lines, then run `submetrics backfill`.")
    else:
        yield Finding("log", "ok", f"{places.log} has {counted(count, 'line')}, all readable")


def waiting(places: Places) -> Finding:
    paths = spool.waiting(places)
    if not paths:
        return Finding("spool", "ok", "no record is waiting to be logged")
    is_stuck = any(time.time() - files.stat(path).changed > GRACE_S for path in paths)
    fix = f"Check that the log can be written and that nothing holds {places.lock}. The next hook then logs them."
    return Finding(
        "spool", "problem" if is_stuck else "warning", f"{counted(len(paths), 'record')} not yet logged", fix
    )


def hook_troubles(places: Places) -> Finding:
    recent = [each for each in troubles.read(places) if time.time() - each[0] < RECENT_S]
    if not recent:
        return Finding("troubles", "ok", "the hook noted no error in the last 7 days")
    latest = "; ".join(f"{clock.stamp(when)} {trouble}" for when, trouble in recent[-3:])
    fix = f"`submetrics backfill` logs any call that was missed. To clear the list, delete {places.troubles}"
    return Finding("troubles", "warning", f"{len(recent):,} in the last 7 days. The latest: {latest}", fix)


def transcripts(places: Places) -> Iterator[Finding]:
    since = time.time() - RECENT_S
    past = PastWork(places, since=since)
    backlog = past.backlog
    just_now = clock.stamp(time.time() - GRACE_S)

    def is_due(record: dict[str, Any]) -> bool:
        """Else the next hook will log it."""
        has_gap = record["agent_id"] in backlog.checkpoint.has_gap.get(record["session"], {})
        return has_gap or record["session"] not in backlog.open_sessions or record["ts"] < just_now

    due = filter(is_due, past.records(processes=1))
    lines = [line for line in backlog.would_commit(due) if line["part"] == 1 or line["total_tokens"]]
    calls = {(line["session"], line["agent_id"]) for line in lines if not is_main(line)}
    sessions = {line["session"] for line in lines if is_main(line)}
    lacking = [counted(len(calls), "call")] * bool(calls)
    lacking += [f"the main conversation of {counted(len(sessions), 'session')}"] * bool(sessions)
    if lacking:
        message = f"the log lacks {' and '.join(lacking)} of the last 7 days"
        yield Finding("transcripts", "problem", message, "Run `submetrics backfill`.")
    else:
        yield Finding("transcripts", "ok", "the log has all work of the last 7 days")
    for path, cause in list(backlog.faults.items())[:5]:
        yield Finding(
            "transcripts",
            "warning",
            f"could not read {path}: {cause}",
            "Make it readable, then run `submetrics backfill`.",
        )

    if blind := len(backlog.unrecognised):
        message = (
            f"we recognise no usage in {counted(blind, 'recent transcript')}: Claude Code may have changed its format"
        )
        fix = "Upgrade submetrics, then run `submetrics backfill` while the transcripts last (30 days)."
        yield Finding("format", "problem", message, fix)
    else:
        yield Finding("format", "ok", "we recognise the usage in recent transcripts")
