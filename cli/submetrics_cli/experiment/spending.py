"""What a run spent, from its transcripts, and putting that in the user's log."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from submetrics_collector import clock, values
from submetrics_collector.direct import deliver
from submetrics_collector.log import outsiders, windows
from submetrics_collector.log.commit import lines_for
from submetrics_collector.log.lines import line_with
from submetrics_collector.log.places import Places
from submetrics_collector.repository import project_of
from submetrics_ledger.cost import Cost
from submetrics_ledger.filters import Filters
from submetrics_ledger.index import store
from submetrics_ledger.index.query import Query
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import Run, runs_of_one_skill

from ..past_work import PastWork
from .stream import Stream

Json = dict[str, Any]
LOCK_WAIT_S = 10


class Spent(NamedTuple):
    records: list[Json]
    cost: Cost
    run: Run | None  # if the skill never started, it has no skill and holds the whole session


class Spending:
    def __init__(self, places: Places, prices: Prices, experiment: str, cwd: Path, skill: str) -> None:
        self._places, self._prices, self._skill = places, prices, skill
        self._marks = {"experiment": experiment, "cwd": str(cwd), "project": project_of(str(cwd), str(Path.home()))}

    def read(self, folders: Sequence[Path], session: str | None, skill_ran_as: str, scratch: Path) -> Spent:
        """`folders` hold the transcripts, and `scratch` is a file to work in."""
        scratch.unlink(missing_ok=True)
        archives = {str(each): True for each in folders if each.is_dir()}
        past = PastWork(Places(str(scratch)), archives) if archives else None
        records = [record | self._marks for record in past.records(processes=1)] if past else []
        for record in (each for each in records if each["attributed_skill"] == skill_ran_as):
            record["attributed_skill"] = self._skill
        scratch.write_bytes(b"".join(values.encode(line) + b"\n" for line in lines_for(records, lambda *_: []) if line))
        with store.in_memory([str(scratch)], self._prices) as table:
            own = Query(table).of_session(session)
            runs = runs_of_one_skill(own.filtered(Filters(skill=self._skill)), per_session=True)
            if not runs and (work := [call for call in own.calls() if call.kind != "side"]):
                runs = [Run(None, work, None, is_finished=True, has_main=True, over_budget=(), lacks_lines=False)]
            # A skill that has a script call `claude -p` has only moved its cost.
            started = [call for call in Query(table).calls() if call.session != session and call.kind != "side"]
            run = runs[0]._replace(members=[*runs[0].members, *started]) if runs else None
            return Spent(records, Cost.of(Query(table).total()), run)

    def judging(self, session: str | None) -> Json:
        """`claude plugin eval` does not tell its judge's tokens. This line marks the log's sum as too low."""
        ids = {"session": f"judge-{session}", "agent_id": "judge"}
        return line_with(ts=clock.stamp(time.time()), kind="side", accuracy="unknown", **ids, **self._marks)

    def note_limits(self, stream: Stream, run: Run | None) -> None:
        for sample in stream.samples():
            windows.note(self._places.samples, sample)
        if run and stream.session and stream.results and not stream.limits:
            outsiders.note(self._places.samples, run.members[0].began, stream.session, has_limits=False)

    def log(self, records: list[Json]) -> None:
        if records:
            deliver(self._places, records, time.monotonic() + LOCK_WAIT_S)
        for session in {record["session"] for record in records}:  # no hook will close it
            shutil.rmtree(self._places.session(session), ignore_errors=True)
