"""Having `claude plugin eval` run and grade one of its cases."""

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from submetrics_collector import files, values
from submetrics_ledger.errors import UserError

from .flags import refuse
from .processes import Cut
from .runner import TRANSCRIPTS, Played, Stage
from .stream import Stream, shortened

CASE_FILES = ("prompt.md", "case.yaml")
# A fresh copy is never trusted yet. The user has just agreed to run this skill and these cases.
ALWAYS = ("--no-publish", "--trust-plugin", "--ablation", "none", "--runs", "1", "--keep-temp", "--eval-dir", "evals")
OURS = ("--publish-report", "--ablation", "--runs", "--eval-dir", "--json", "--max-cost-usd", "--case", "--tag")


class Evals:
    has_project = False  # each case makes a folder of its own

    def __init__(self, folder: Path, flags: Sequence[str]) -> None:
        refuse(flags, OURS)
        self._folder, self._flags = folder, flags
        self._cases = sorted({path.parent for name in CASE_FILES for path in folder.rglob(name)})
        self._cases = [each for each in self._cases if not any(above in self._cases for above in each.parents)]
        if not self._cases:
            raise UserError(f"{folder} holds no case. A case is a folder with a prompt.md or a case.yaml.")
        self.tasks = [each.name for each in self._cases]
        self.command = ["claude", "plugin", "eval", *ALWAYS[:2], *flags]
        self.grading = "the graders of each case"

    def remedy_for(self, tools: str) -> str:
        return f"Add `-- --allow-tools {tools}`, and list the tools under `allowed_tools` in the case."

    def play(self, stage: Stage, task: int, is_at_cap: Callable[[Sequence[Path]], bool]) -> Played:
        """`claude plugin eval` looks at its cap only between runs, so we watch the transcripts."""
        kept, plugin, scratch = stage.kept, stage.copies.plugin_in(stage.folder), stage.folder / "tmp"
        self._copy_case(self._cases[task], plugin / "evals")
        _use_plugin_names(plugin, stage.copies.skill_name)
        scratch.mkdir()
        ending = stage.processes.run(
            [
                *("claude", "plugin", "eval", str(plugin), *ALWAYS, "--max-cost-usd", f"{stage.budget_usd:.6f}"),
                *("--json", str(kept / "check.json"), *self._flags),
            ],
            kept / "errors.txt",
            variables=stage.variables | {"TMPDIR": str(scratch)},
            is_at_cap=lambda: is_at_cap(list(scratch.glob("*/config/projects"))),
        )
        for left in scratch.glob("*/config/projects"):
            shutil.copytree(left, kept / TRANSCRIPTS, symlinks=True, dirs_exist_ok=True)
        for trace in scratch.glob("*/out/trace.jsonl"):
            shutil.copy(trace, kept / "output.jsonl")
        stream = Stream.read(kept / "output.jsonl")
        if not stream.session:  # it was ended before it wrote its trace
            stream = stream._replace(session=next((each.stem for each in (kept / TRANSCRIPTS).glob("*/*.jsonl")), None))
        (kept / "answer.txt").write_text(stream.answer, encoding="utf-8", errors="replace")
        cases = values.mappings(values.parse(files.read(str(kept / "check.json"))).get("cases"))
        graded = next(
            (run for case in cases for run in values.mappings(values.mapping(case.get("arms")).get("with"))), {}
        )
        cut = ending if isinstance(ending, Cut) else Cut.CAP if graded.get("skippedPaidGraders") else None
        played = Played(stream, cut, graded.get("passed") is True, float(graded.get("judgeCostUsd") or 0))
        if graded.get("error") and not stream.results:
            if "time" in str(graded["error"]).lower():  # the case's own limit
                return played._replace(cut=Cut.TIMEOUT)
            return played._replace(void=f"The case could not run: {shortened(str(graded['error']))}")
        return played

    def _copy_case(self, case: Path, target: Path) -> None:
        """With all that the cases share, such as mocks."""
        others = {self._folder / "results", *self._cases} - {case}
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(
            self._folder,
            target / "case" if case == self._folder else target,
            ignore=lambda parent, names: [name for name in names if Path(parent, name) in others],
        )


def _use_plugin_names(plugin: Path, skill: str) -> None:
    """Here a bare `/review` is Claude Code's own command, and a bare `agent: helper` falls back to its usual agent."""
    prefix, _, name = skill.partition(":")

    def add_prefix(path: Path, before: str, bare: str) -> None:
        pattern = rf"""(?m)({before})(?={re.escape(bare)}(["'\s]|$))""".encode()
        path.write_bytes(re.sub(pattern, lambda found: found[1] + f"{prefix}:".encode(), path.read_bytes()))

    for path in (path for each in CASE_FILES for path in (plugin / "evals").rglob(each)):
        add_prefix(path, r"""^ *(?:prompt: *["']?)?/""", name)
    for agent in plugin.glob("agents/**/*.md"):
        if own := re.search(r"""(?m)^name: *["']?([\w-]+)""", agent.read_text(encoding="utf-8", errors="replace")):
            for path in (*plugin.glob(f"skills/{name}/SKILL.md"), *plugin.glob(f"commands/{name}.md")):
                add_prefix(path, r"""^agent: *["']?""", own[1])
