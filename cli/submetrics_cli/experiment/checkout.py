"""Copying a project into a repository of its own, which has nowhere to push."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from submetrics_ledger.errors import UserError

from . import git

MOST_BYTES = 2 * 10**9
# What decides how files are shown and committed. No address of a remote is among them.
KEPT_SETTINGS = (
    r"^(user|diff|filter)\.|^core\.(autocrlf|eol|filemode|excludesfile)$|^remote\..*\.fetch$|^submodule\..*active$"
)


def copy_project(source: Path, target: Path, with_ignored: Sequence[Path] = ()) -> None:
    """`source` has no link in its path. Ignored files stay behind, except in the folders `with_ignored`."""
    target.mkdir(parents=True)
    has_history = (source / ".git").exists()
    kind = git.word(source, "rev-parse", "--show-object-format") if has_history else "sha1"
    git.git(target, "init", "--quiet", "--template=", f"--object-format={kind}")
    (target / ".git/info").mkdir()
    if has_history:
        _copy_history(source, target)
    listing = (
        ("ls-files", "-z", "--others") if has_history else (f"--git-dir={target}/.git", "ls-files", "-z", "--others")
    )
    names = {*git.names(source, *listing, "--cached", "--exclude-standard")}
    names.update(git.names(source, *listing, "--", *with_ignored) if with_ignored else ())
    paths = [source / name for name in names if "/.claude/worktrees/" not in f"/{name}"]
    # The index still names what was deleted, or lay in a folder that is now a link.
    paths = [path for path in paths if os.path.lexists(path) and path.parent.resolve() == path.parent]
    if sum(path.lstat().st_size for path in paths) > MOST_BYTES:
        raise UserError(
            f"{source} holds over {MOST_BYTES // 10**9} GB, which each run would copy. Have git ignore what is large."
        )
    for path in paths:
        _copy_entry(path, source, target)


def _copy_entry(path: Path, source: Path, target: Path) -> None:
    copy = target / path.relative_to(source)
    copy.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink():
        _copy_link(path, source, copy)
    elif (path / ".git").exists():  # a submodule, or another repository
        copy_project(path, copy)
    elif path.is_dir():
        copy.mkdir(exist_ok=True)
    else:
        shutil.copy2(path, copy)


def _copy_link(link: Path, source: Path, copy: Path) -> None:
    """No link may lead back into the project, and none from a skill's place to the user's own files."""
    written, real = os.readlink(link), Path(os.path.realpath(link))
    if real.is_relative_to(source):
        leaves = os.path.isabs(written) or os.path.relpath(link.parent / written, source).startswith("..")
        copy.symlink_to(os.path.relpath(real, link.parent) if leaves else written)
    elif ".claude" in link.relative_to(source).parts and real.exists():
        copy_whole(real, copy)
    else:
        copy.symlink_to(written if os.path.isabs(written) else real)


def copy_whole(source: Path, target: Path) -> None:
    """With what its links lead to, and without any repository."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True)
    elif source.exists():
        shutil.copy2(source, target)


def _copy_history(source: Path, target: Path) -> None:
    def own(name: str) -> Path:
        return source / git.word(source, "rev-parse", "--git-path", name)

    # The objects are borrowed, which git does by reading alone.
    (target / ".git/objects/info/alternates").write_bytes(os.fsencode(f"{own('objects').resolve()}\n"))
    # The index also knows what a sparse checkout leaves out, and what git was told to overlook.
    shared_indexes = (path.name for path in own("index").parent.glob("sharedindex.*"))
    for name in ("index", *shared_indexes, "shallow", "info/exclude", "info/attributes"):
        copy_whole(own(name), target / ".git" / name)
    form = "--format=%(refname) %(objectname) %(symref)"
    refs = git.word(source, "for-each-ref", form, "refs/heads", "refs/remotes", "refs/tags")
    found = re.findall(r"^([^ ]+) (\w+) (.*)$", refs, re.MULTILINE)
    plain = "".join(f"create {name} {commit}\n" for name, commit, other in found if not other)
    git.git(target, "update-ref", "--stdin", given=os.fsencode(plain))
    for name, _, other in (*found, ("HEAD", "", branch := git.word(source, "symbolic-ref", "HEAD"))):
        if other:
            git.git(target, "symbolic-ref", name, other)
    if not branch:
        git.git(target, "update-ref", "--no-deref", "HEAD", git.word(source, "rev-parse", "HEAD"))
    for entry in git.names(source, "config", "--local", "--list", "-z"):
        key, has_value, value = entry.partition("\n")
        is_upstream = key == f"branch.{branch.removeprefix('refs/heads/')}.merge" or (
            key.startswith("branch.") and key.endswith(".remote") and re.fullmatch(r"\w[\w-]*", value)
        )
        if is_upstream or re.search(KEPT_SETTINGS, key):
            git.git(target, "config", "--", key, value if has_value else "true")


def hide(path: Path) -> None:
    """From now on `git status` and `git diff` say nothing of what this file holds, or of whether it is there."""
    top = next(folder for folder in path.parents if (folder / ".git").is_dir())
    name = str(path.relative_to(top))
    git.git(top, "update-index", "--skip-worktree", "--", name, check=False)  # it fails for an untracked file
    with (top / ".git/info/exclude").open("ab") as exclude:
        exclude.write(os.fsencode("\n/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) + "\n"))


def snapshot(top: Path, index: Path) -> str:
    """The id of a tree with its files as they are. The repository's own index stays as it is."""
    copy_whole(top / ".git/index", index)
    own = {"GIT_INDEX_FILE": str(index), "GIT_DIR": f"{top}/.git"}
    git.git(top, "add", "--all", "--ignore-errors", check=False, given=b"", **own)
    return git.git(top, "write-tree", check=False, given=b"", **own).decode().strip()
