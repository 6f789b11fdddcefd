"""Finding the skill to try, and the project to try it in."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from submetrics_collector import files, values
from submetrics_collector.claude.settings import Settings
from submetrics_collector.context import Context
from submetrics_collector.repository import is_home
from submetrics_ledger.errors import UserError

from . import git

Kind = Literal["personal", "project", "plugin"]


class Project(NamedTuple):
    top: Path  # what is copied: the checkout, or else the current folder
    cwd: Path

    @property
    def folders(self) -> list[Path]:
        """Those in which Claude Code looks for `.claude`, the nearest first."""
        return [each for each in (self.cwd, *self.cwd.parents) if each.is_relative_to(self.top)]


class Skill(NamedTuple):
    name: str  # without its plugin's
    kind: Kind
    root: Path  # the folder that holds `skills/` and `agents/`
    plugin: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.plugin}:{self.name}" if self.plugin else self.name

    @property
    def parts(self) -> tuple[str, ...]:
        """What belongs to a version, below the root. A plugin's scripts can lie anywhere in it."""
        return (".",) if self.plugin else (f"skills/{self.name}", f"commands/{self.name}.md", "agents")

    @property
    def texts(self) -> tuple[str, str]:
        """A skill has one of these."""
        return f"skills/{self.name}/SKILL.md", f"commands/{self.name}.md"

    def is_in(self, root: Path) -> bool:
        return any((root / each).is_file() for each in self.texts)


def project_at(cwd: Path, context: Context) -> Project:
    top = git.word(cwd, "rev-parse", "--show-toplevel")
    project = Project(Path(top) if top and not is_home(top, context.home) else cwd, cwd)
    if any(Path(each).resolve().is_relative_to(project.top) for each in (context.home, context.config_folder)):
        raise UserError(f"each run gets a copy of {project.top}, which holds your own settings. Run this in a project.")
    if Path(tempfile.gettempdir()).resolve().is_relative_to(project.top):
        raise UserError(f"the copies of {project.top} would lie inside it. Set TMPDIR to a folder elsewhere.")
    return project


def find_skill(wanted: str, project: Project, plugin_folders: Sequence[str], context: Context) -> Skill:
    """As Claude Code would, which prefers a personal skill to a project's."""
    plugin, _, name = wanted.lstrip("/").rpartition(":")
    candidates = [Skill(name, "personal", Path(context.config_folder))]
    candidates += (Skill(name, "project", folder / ".claude") for folder in project.folders)
    candidates += (Skill(name, "plugin", root, own) for own, root in _plugins(project, plugin_folders, context))
    for each in candidates if name.strip(".") and "/" not in name else ():
        if plugin in ("", each.plugin) and each.is_in(each.root):
            return each
    raise UserError(f"found no skill {wanted} in this project, among your own skills or in an enabled plugin")


def plugin_name(root: Path) -> str | None:
    return values.text(values.parse(files.read(f"{root}/.claude-plugin/plugin.json")).get("name"))


def _plugins(project: Project, named: Sequence[str], context: Context) -> Iterator[tuple[str, Path]]:
    """One that is being worked on comes before its installed copy."""
    for root in (Path(os.path.abspath(each)) for each in named):
        yield plugin_name(root) or root.name, root
    yield from ((name, folder) for folder in project.folders if (name := plugin_name(folder)))
    settings = Settings(context, str(project.cwd))
    for enabled in settings.plugins:
        name, _, marketplace = enabled.partition("@")
        source = settings.marketplace(marketplace)
        for install in settings.installs(enabled)[:1]:
            # A plugin from a folder runs from there, and not from the copy that was made of it.
            within = values.text(values.mapping(install.get("entryDeclarations")).get("relativeSource"))
            is_local = within and source.get("source") == "directory"
            yield (
                name,
                Path(str(source.get("path")), str(within)) if is_local else Path(str(install.get("installPath"))),
            )
