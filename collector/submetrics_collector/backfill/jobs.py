"""Reading one session. A job and its result can pass between processes."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..claude.fold import Fold
from ..claude.layout import Project, SessionFiles
from ..claude.session import Session

if TYPE_CHECKING:
    from ..claude.work import AbsentCall, Call, Stretch
    from ..context import Context
    from ..values import Json


class Job(NamedTuple):
    session: str
    path: str
    loose: dict[str, str]
    wanted: set[str]  # subagents
    has_main: bool
    logged: dict[str, int]  # as `Checkpoint.logged_sizes` gives it
    size: int
    over_before: float
    main_log: str


@dataclass
class Result:
    records: list[Json] = field(default_factory=list)
    # The calls that the log may hold for another session: one that has since expired, or that an old release chose.
    homeless: set[str] = field(default_factory=set)
    stretches: list[Stretch] = field(default_factory=list)
    absent_calls: list[AbsentCall] = field(default_factory=list)
    remnants: dict[str, str] = field(default_factory=dict)  # each with its session
    faults: dict[str, str] = field(default_factory=dict)
    unrecognised: list[str] = field(default_factory=list)
    running: int = 0


shared_project = functools.lru_cache(maxsize=1)(Project)  # its sessions come in a row, so it is listed once


def run(context: Context, job: Job) -> Result:
    found, result = SessionFiles(job.session, job.path), Result()
    found.loose, found.faults, found.project = job.loose, result.faults, shared_project(os.path.dirname(job.path))
    fold = Fold(Session(found, context), job.over_before, job.main_log, is_backfill=True)
    fold.advance(job.logged, job.wanted.__contains__, with_main=job.has_main)
    work = fold.work()
    for call in sorted((each for each in work.calls if not each.is_unreadable), key=lambda each: each.own.path):
        result.unrecognised += [call.own.path] * call.own.is_unrecognised
        if call.own.totals.time.started is not None or call.own.totals.requests:
            result.running += not call.has_ended
            result.records += call.records * call.has_ended
            result.homeless.update([call.record["agent_id"]] * _is_homeless(call, job))
    result.records += [record for each in (*work.helpers, *work.totals) for record in each.records]
    result.stretches, result.absent_calls = [each for each in work.stretches if each.has_ended], work.absent_calls
    result.remnants = dict.fromkeys(work.remnants, job.session)
    return result


def _is_homeless(call: Call, job: Job) -> bool:
    is_in_other_files = call.record["session"] != job.session or (call.record["requests"] or 0) > len(
        call.own.totals.requests
    )
    return call.own.path == job.path or not call.own.has_beginning or is_in_other_files
