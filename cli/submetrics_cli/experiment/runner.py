"""One run: make its copy, play it, log what it spent, and say what it tells."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple, Protocol

from submetrics_collector import files
from submetrics_ledger.cost import Cost
from submetrics_ledger.experiment import Trial
from submetrics_ledger.runs import Run

from . import leftovers
from .copies import Copies
from .plan import Slot
from .processes import Cut, Processes
from .schedule import AT_THE_CAP, INTERRUPTED, Attempt
from .spending import Spending, Spent
from .stream import Stream, shortened

PREFIX = "submetrics-try-"
TRANSCRIPTS, OTHER_TRANSCRIPTS = "transcripts", "transcripts-of-commands"  # the latter of --prepare and --check
STOPS = {Cut.CAP: AT_THE_CAP, Cut.INTERRUPT: INTERRUPTED}


class Stage(NamedTuple):
    folder: Path  # removed after the run
    kept: Path
    copies: Copies
    processes: Processes
    variables: dict[str, str]  # for Claude Code
    budget_usd: float
    is_first: bool


class Played(NamedTuple):
    stream: Stream
    cut: Cut | None
    passed: bool | None
    judge_usd: float = 0
    void: str | None = None


class Player(Protocol):
    """It leaves the transcripts in the stage's `kept / TRANSCRIPTS`."""

    has_project: bool
    tasks: list[str]
    command: list[str]  # for the user to see

    @property
    def grading(self) -> str | None: ...
    def remedy_for(self, tools: str) -> str: ...
    def play(self, stage: Stage, task: int, is_at_cap: Callable[[Sequence[Path]], bool]) -> Played: ...


@dataclass
class Runner:
    player: Player
    copies: Copies
    spending: Spending
    results: Path
    prepare: str | None
    timeout_s: float
    interrupt: Event
    count: int = 0

    def __call__(self, slot: Slot, budget_usd: float) -> Attempt:
        if self.interrupt.is_set():
            return Attempt(stop=INTERRUPTED)
        attempt = Attempt()
        try:
            with self._stage(slot, budget_usd) as stage:
                try:
                    attempt = self._prepared(stage) or self._played(stage, slot.task)
                finally:
                    stage.processes.end()
                    leftovers.collect(stage.folder, stage.kept / OTHER_TRANSCRIPTS)
                    spent = self._read(stage, [stage.kept / TRANSCRIPTS, stage.kept / OTHER_TRANSCRIPTS])
                    attempt = attempt._replace(spent=attempt.spent + spent.cost)
                    self.spending.log(spent.records)
        except Exception as error:  # whatever it is, the earlier runs are paid for and must be reported
            return attempt._replace(stop=f"It stopped at an error: {shortened(str(error) or repr(error))}")
        return attempt

    @contextmanager
    def _stage(self, slot: Slot, budget_usd: float) -> Iterator[Stage]:
        self.count += 1
        label = re.sub(r"\W+", "-", f"{slot.variant.name[:60]}{' warm-up' * slot.is_warm_up}").strip("-")
        (kept := self.results / f"{self.count:03}-{label}").mkdir()
        # The system prompt names the folder. A new name of the same length gives no run another's cache.
        with TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            self.copies.make(folder, slot.variant.changes)
            # If our plugin is installed, it must not log the run too, under the copy's name.
            variables = {"SUBMETRICS_LOG": str(folder / "unused.jsonl")}
            processes = Processes(self.copies.cwd_in(folder), variables, self.timeout_s, self.interrupt)
            if model := slot.variant.subagent_model:
                variables = variables | {"CLAUDE_CODE_SUBAGENT_MODEL": model, "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}
            yield Stage(folder, kept, self.copies, processes, variables, budget_usd, self.count == 1)

    def _read(self, stage: Stage, folders: Sequence[Path], session: str | None = None) -> Spent:
        return self.spending.read(folders, session, self.copies.skill_name, stage.folder / "lines.jsonl")

    def _prepared(self, stage: Stage) -> Attempt | None:
        """None if the run can go on."""
        output = stage.kept / "prepare.txt"
        ending = stage.processes.run(["/bin/sh", "-c", self.prepare], output) if self.prepare else 0
        leftovers.collect(stage.folder, stage.kept / OTHER_TRANSCRIPTS)
        if ending is Cut.INTERRUPT:
            return Attempt(stop=INTERRUPTED)
        why = "timed out" if ending is Cut.TIMEOUT else "failed"
        return Attempt(void=f"--prepare {why}: {_last_words(output)} Fix that command.") if ending else None

    def _played(self, stage: Stage, task: int) -> Attempt:
        """Of what was spent, the attempt holds only the judge's part, which is in no transcript."""
        played = self.player.play(
            stage, task, lambda folders: self._read(stage, folders).cost.dollars >= stage.budget_usd
        )
        stream = played.stream
        run = self._read(stage, [stage.kept / TRANSCRIPTS], stream.session).run
        self.spending.note_limits(stream, run)
        if played.judge_usd:
            self.spending.log([self.spending.judging(stream.session)])
        attempt = Attempt(Cost(played.judge_usd), stream.billed_usd + played.judge_usd)
        if played.cut in STOPS:
            return attempt._replace(stop=STOPS[played.cut])
        if (void := played.void or self._why_void(played, run, stage)) or not run:
            return attempt._replace(void=void)
        is_finished = run.is_finished and not played.cut and not stream.ran_out_of_turns
        return attempt._replace(trial=Trial(run._replace(task=task, is_finished=is_finished), played.passed))

    def _why_void(self, played: Played, run: Run | None, stage: Stage) -> str | None:
        stream, name = played.stream, self.copies.skill_name
        if played.cut and (stage.is_first or not run):
            return "It timed out. Raise --timeout."
        if not played.cut and not stream.results:
            return f"Claude Code did not run: {_last_words(stage.kept / 'errors.txt')}"
        if stream.error:
            return stream.error
        if stream.commands is not None and name not in stream.commands and not (run and run.skill):
            return f"Claude Code knows no skill {name}. See whether its header is sound and no setting turns it off."
        if not run or (self.player.has_project and not run.skill):
            return f"The prompt did not start the skill: {shortened(stream.answer)} Begin --prompt with its /name."
        if any(each.status == "failed" for each in run.members):
            return "A subagent ended with an API error or a rate limit. See whether its model exists, or try later."
        if stream.denied_tools and not played.passed:
            tools = ",".join(stream.denied_tools)
            return f"{tools} was denied. {self.player.remedy_for(tools)}"
        return None


def _last_words(path: Path) -> str:
    return shortened(" ".join(files.read(str(path)).decode(errors="replace").strip().splitlines()[-3:]) or "No output")
