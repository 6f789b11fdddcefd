"""The version of a skill that `--against` names, as changes to its files as they are now."""

import os
from collections.abc import Iterator
from pathlib import Path

from submetrics_collector.claude.skill_hashes import SKIPPED_FOLDERS
from submetrics_ledger.errors import UserError

from . import git
from .plan import Changes, File
from .subject import Project, Skill

USUAL = "HEAD"
NOT_COMPARED = (".git", ".venv", *SKIPPED_FOLDERS)


def changes_to(against: str, skill: Skill, project: Project) -> Changes | None:
    """None if the skill is not in git, or is new."""
    is_revision = not against.startswith("-") and any(
        _commit(folder, against) for folder in (project.cwd, _folder_of((skill.root / skill.parts[0]).resolve()))
    )
    if os.path.isdir(against) and not is_revision:
        earlier = dict(_in_folder(Path(against), skill, project))
    elif is_revision or against == USUAL:
        places = (each for part in skill.parts for each in _with_links(skill.root, part))
        earlier = {name: file for place in places for name, file in _in_git(against, skill.root, place)}
    else:
        raise UserError(f"--against takes a commit or a folder, and {against} is neither")
    changes = {name: file for name, file in earlier.items() if file != _file_at(skill.root / name)}
    if os.path.isdir(against) or any(_is_at(against, (skill.root / name).resolve()) for name in skill.texts):
        return changes
    if against != USUAL:
        raise UserError(f"the skill is not in {against}. Name another commit or a folder with --against.")
    return None


def _in_folder(folder: Path, skill: Skill, project: Project) -> Iterator[tuple[str, File | None]]:
    """It is a copy of the skill's own folder, of the one that holds `skills/`, or of the project."""
    within = skill.root.relative_to(project.top) if skill.root.is_relative_to(project.top) else ".claude"
    if root := next(filter(skill.is_in, (folder / within, folder / ".claude", folder)), None):
        places = {part: root / part for part in skill.parts}
    elif (folder / "SKILL.md").is_file():
        places = {f"skills/{skill.name}": folder}
    else:
        raise UserError(f"{folder} holds no version of {skill.name}. Give --against a copy of the skill's folder.")
    for part, place in places.items():
        for name in {*_names_in(place), *_names_in(skill.root / part)}:
            yield os.path.normpath(f"{part}/{name}"), _file_at(place / name)


def _names_in(place: Path) -> Iterator[str]:
    if place.is_file():
        yield "."
    for parent, folders, names in os.walk(place, followlinks=True):
        folders[:] = [each for each in folders if each not in NOT_COMPARED]
        yield from (os.path.relpath(f"{parent}/{name}", place) for name in names if name not in NOT_COMPARED)


def _with_links(root: Path, part: str) -> Iterator[str]:
    """What a link leads to has a history of its own."""
    yield part
    for parent, folders, names in os.walk(root / part):
        folders[:] = [each for each in folders if each not in NOT_COMPARED]
        paths = (Path(parent, name) for name in (*folders, *names))
        yield from (str(path.relative_to(root)) for path in paths if path.is_symlink())


def _in_git(revision: str, root: Path, place: str) -> Iterator[tuple[str, File | None]]:
    """The files that may differ. Those that git ignores stay as they are."""
    real = (root / place).resolve()
    if not (commit := _commit(folder := _folder_of(real), revision)):
        return
    changed = git.names(folder, "diff-index", "-z", "--name-only", "--relative", commit, "--", real)
    for name in (*changed, *git.names(folder, "ls-files", "-z", "--others", "--exclude-standard", "--", real)):
        path, mode = folder / name, git.word(folder, "ls-tree", commit, "--", name)[:6]
        if path.is_symlink() or path.is_dir() or mode[:3] not in ("", "100"):
            continue
        file = File(git.git(folder, "cat-file", "--filters", f"{commit}:./{name}"), mode == "100755") if mode else None
        yield os.path.normpath(f"{place}/{path.relative_to(real)}"), file


def _is_at(revision: str, path: Path) -> bool:
    return bool(git.word(_folder_of(path), "ls-tree", revision, "--", path))


def _commit(folder: Path, revision: str) -> str:
    return git.word(folder, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")


def _folder_of(path: Path) -> Path:
    return next(filter(Path.is_dir, (path, *path.parents)))


def _file_at(path: Path) -> File | None:
    return File(path.read_bytes(), bool(path.stat().st_mode & 0o100)) if path.is_file() else None
