"""The folders in which a run takes place: a fresh copy of the project, and a variant of the skill."""

import json
import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from submetrics_collector.claude.skill_hashes import is_text
from submetrics_ledger.errors import UserError

from . import checkout, git
from .plan import Changes
from .subject import Project, Skill


class Copies:
    def __init__(self, folder: Path, project: Project | None, skill: Skill, varied: Collection[str]) -> None:
        """It takes both as they are now, so that later edits change no run.

        `varied` are the skill's files that some variant changes. With no project, the skill always runs as a plugin.
        """
        self._folder, self._project, self._skill, self._varied = folder, project, skill, varied
        self.has_plugin = skill.kind != "project" or not project
        self.skill_name = f"{skill.plugin or skill.name}:{skill.name}" if self.has_plugin else skill.name
        if project:
            checkout.copy_project(project.top, self.top_in(folder), [each / ".claude" for each in project.folders])
        if skill.plugin:
            checkout.copy_project(skill.root.resolve(), folder / "listed")
            checkout.copy_whole(folder / "listed", self.plugin_in(folder))
        elif self.has_plugin:
            for part in skill.parts:
                checkout.copy_whole(skill.root / part, self.plugin_in(folder) / part)
        if self.has_plugin and not (manifest := self.plugin_in(folder) / ".claude-plugin/plugin.json").exists():
            manifest.parent.mkdir(exist_ok=True)
            manifest.write_text(json.dumps({"name": skill.plugin or skill.name}), encoding="utf-8")

    def top_in(self, run: Path) -> Path:
        return run / "project" / self._project.top.name if self._project else self.plugin_in(run)

    def cwd_in(self, run: Path) -> Path:
        return self.top_in(run) / (self._project.cwd.relative_to(self._project.top) if self._project else "")

    def plugin_in(self, run: Path) -> Path:
        return run / "plugin"

    def make(self, run: Path, changes: Changes) -> None:
        for part in ("project", "plugin"):
            if (self._folder / part).exists():
                shutil.copytree(self._folder / part, run / part, symlinks=True)
        self.cwd_in(run).mkdir(parents=True, exist_ok=True)
        if self._project:
            git.git(self.top_in(run), "update-index", "-q", "--refresh", check=False)
        root = self.plugin_in(run)
        if self._project and not self.has_plugin:
            root = self.top_in(run) / self._skill.root.relative_to(self._project.top)
            for name in self._varied:
                checkout.hide(_within(run, root / name))
        for name, file in changes.items():
            path = _within(run, root / name)
            path.unlink(missing_ok=True)
            if file:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.content)
                path.chmod(0o755 if file.is_executable else 0o644)
        self._point_at_the_copy(run, root)
        if self._project and self._skill.kind == "personal":
            self._lend_agents(run)

    def _point_at_the_copy(self, run: Path, root: Path) -> None:
        """A skill that names its scripts by their full path would run today's in every variant."""
        own, home = f"skills/{self._skill.name}/", str(Path.home())
        original = f"{self._skill.root}/{own}"
        spellings = {original, *(original.replace(home, each, 1) for each in ("~", "$HOME", "${HOME}"))}
        pattern = b"|".join(re.escape(os.fsencode(each)) for each in spellings)
        if any(name.startswith(own) and name not in self._skill.texts for name in self._varied):
            for path in (each for part in (own, "agents") for each in (root / part).rglob("*")):
                text = path.read_bytes() if is_text(path.name) and path.is_file() else b""
                if (pointed := re.sub(pattern, lambda _: os.fsencode(f"{root}/{own}"), text)) != text:
                    if not self.has_plugin:
                        checkout.hide(_within(run, path))
                    _within(run, path).write_bytes(pointed)

    def _lend_agents(self, run: Path) -> None:
        """In a plugin they would get other names. A project's agent beats a personal one, and keeps its name."""
        plugin = self.plugin_in(run)
        for name in (each for each in self._varied if each.startswith("agents/")):
            if not (of_project := self.cwd_in(run) / ".claude" / name).exists():
                checkout.copy_whole(plugin / name, lent := _within(run, of_project))
                checkout.hide(lent)
        shutil.rmtree(plugin / "agents", ignore_errors=True)


def _within(run: Path, path: Path) -> Path:
    """Where it really lies. A write through a link could reach the user's own files."""
    if not (real := path.resolve()).is_relative_to(run):
        raise UserError(f"{real} lies outside the project, behind several links. Link to it from .claude directly.")
    return real
