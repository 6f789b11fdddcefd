"""Giving Claude Code a prompt with `-p`, and checking the result with the user's command."""

import json
import os
import re
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from submetrics_collector import values
from submetrics_ledger.errors import UserError

from . import checkout, git, leftovers
from .flags import refuse, split_off
from .processes import Cut
from .runner import TRANSCRIPTS, Played, Stage
from .stream import Stream, shortened
from .subject import Skill, plugin_name

OURS = (
    *("--output-format", "--input-format", "--session-id", "--max-budget-usd", "--no-session-persistence"),
    *("--resume", "-r", "--continue", "-c", "--from-pr", "--bg", "--background", "--cloud", "--worktree", "-w"),
)
NOT_RUN = (126, 127)  # the shell's exit codes


class Headless:
    has_project = True

    def __init__(self, skill: Skill, prompts: Sequence[str], check: str | None, flags: Sequence[str]) -> None:
        refuse(flags, OURS)
        self.tasks = list(prompts) or [f"/{skill.full_name}"]
        self.command = ["claude", "-p", *flags]
        self.grading = check and f"`{check}`"
        self._skill, self._check = skill, check
        settings, flags = split_off(flags, "--settings")  # only the last one counts, so ours must hold theirs
        self._settings = _settings_in(settings[-1]) if settings else {}
        plugins, self._flags = split_off(flags, "--plugin-dir")
        for root in (Path(os.path.abspath(each)) for each in plugins):
            self._flags += ["--plugin-dir", str(root)] * ((plugin_name(root) or root.name) != skill.plugin)

    def remedy_for(self, tools: str) -> str:
        return (
            f"Add `-- --allowedTools {tools}`. A copy is not trusted, so rules in .claude/settings.json do not count."
        )

    def play(self, stage: Stage, task: int, is_at_cap: Callable[[Sequence[Path]], bool]) -> Played:
        """Claude Code keeps to the cap by itself."""
        kept, top, session = stage.kept, stage.copies.top_in(stage.folder), str(uuid.uuid4())
        typed = rf"^/({re.escape(self._skill.full_name)}|{re.escape(self._skill.name)})(?!\S)"
        prompt = re.sub(typed, lambda _: f"/{stage.copies.skill_name}", self.tasks[task])
        (kept / "prompt.txt").write_bytes(os.fsencode(prompt))
        start = checkout.snapshot(top, stage.folder / "index")
        ending = stage.processes.run(
            self._command(stage, session),
            kept / "output.jsonl",
            kept / "errors.txt",
            kept / "prompt.txt",
            stage.variables,
        )
        leftovers.collect(stage.folder, kept / TRANSCRIPTS, session)
        stream = Stream.read(kept / "output.jsonl")._replace(session=session)
        (kept / "answer.txt").write_text(stream.answer, encoding="utf-8", errors="replace")
        if top.is_dir():
            end = checkout.snapshot(top, stage.folder / "index")
            (kept / "diff.patch").write_bytes(git.git(top, "diff-tree", "--patch", start, end, check=False))
        played = Played(stream, ending if isinstance(ending, Cut) else None, False if self._check else None)
        if stream.ran_out_of(stage.budget_usd):
            return played._replace(cut=Cut.CAP)
        if not self._check or played.cut or stream.error or not stream.results or not top.is_dir():
            return played
        ending = stage.processes.run(["/bin/sh", "-c", self._check], kept / "check.txt", given=kept / "answer.txt")
        if ending in NOT_RUN and stage.is_first:
            said = shortened((kept / "check.txt").read_text(encoding="utf-8", errors="replace"))
            return played._replace(void=f"The check could not run: {said} It runs in a copy, without ignored files.")
        return played._replace(passed=ending == 0, cut=ending if isinstance(ending, Cut) else None)

    def _command(self, stage: Stage, session: str) -> list[str]:
        # The user's settings beat the environment, and these beat the user's.
        settings = self._settings | {"env": values.mapping(self._settings.get("env")) | stage.variables}
        if self._skill.kind == "personal":  # it would beat the copy
            settings["skillOverrides"] = values.mapping(settings.get("skillOverrides")) | {self._skill.name: "off"}
        (path := stage.folder / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        return [
            *("claude", "-p", "--output-format", "stream-json", "--verbose", "--session-id", session),
            *("--max-budget-usd", f"{max(stage.budget_usd, 1e-6):.6f}", "--settings", str(path)),
            *["--plugin-dir", str(stage.copies.plugin_in(stage.folder))] * stage.copies.has_plugin,
            *self._flags,
        ]


def _settings_in(given: str) -> dict[str, Any]:
    try:
        return dict(json.loads(given if given.lstrip().startswith("{") else Path(given).read_bytes()))
    except (ValueError, TypeError) as error:
        raise UserError(f"--settings is no JSON object: {error}") from None
