"""Finding in git the version of a skill that a past run loaded."""

import functools
import os
import re
import subprocess
from typing import NamedTuple

from submetrics_collector.claude import skill_hashes

MOST_COMMITS = 200
FRONT_MATTER = re.compile(r"\A\ufeff?---[ \t]*\n.*?\n---[ \t]*(\n|\Z)", re.DOTALL)
# $ARGUMENTS, $ARGUMENTS[0], $1, $name, ${CLAUDE_SKILL_DIR}, and commands whose output takes their place.
SUBSTITUTION = re.compile(r"\$ARGUMENTS(?:\[\d+\])?|\$\d+|\$\{CLAUDE_\w+\}|!`[^`]+`|```!.*?```", re.DOTALL)
NAMED_ARGUMENTS = re.compile(r"^arguments:(.*(?:\n[ \t]+-.*)*)", re.MULTILINE)


class Commit(NamedTuple):
    name: str
    when: int
    literals: list[str]  # what its SKILL.md says between the substitutions


def recall_version(folder: str, loaded: str, began: float) -> str | None:
    """`loaded` is the message that loaded the skill, and `began` the time of the run."""
    text = loaded.partition("\n")[2].replace("\r\n", "\n")
    texts = {text.strip(), text.rpartition("\nARGUMENTS: ")[0].strip()}
    matches = [commit for commit in _commits(folder) if any(_matches(commit.literals, each) for each in texts)]
    # Commits may differ in the skill's other files. The last one before the run is the one that it used.
    candidates = [commit for commit in matches if commit.when <= began][:1] or matches
    found = {_version_at(folder, commit.name) for commit in candidates}
    return found.pop() if len(found) == 1 else None


def _matches(literals: list[str], text: str) -> bool:
    if len(literals) == 1:
        return text == literals[0]
    first, *middle, last = literals
    position = len(first) if text.startswith(first.rstrip()) else -1
    for literal in middle:
        position = found + len(literal) if position >= 0 and (found := text.find(literal, position)) >= 0 else -1
    return position >= 0 and any(map(str.strip, literals)) and text.endswith(last)


@functools.cache
def _commits(folder: str) -> list[Commit]:
    """Those that touch the folder, the latest first."""
    commits = []
    for entry in _git(folder, "log", "--all", f"-{MOST_COMMITS}", "--format=%H %ct", "--", ".").splitlines():
        name, when = entry.decode().split()
        if (
            source := _git(folder, "cat-file", "blob", f"{name}:./SKILL.md")
            .decode(errors="replace")
            .replace("\r\n", "\n")
        ):
            header = FRONT_MATTER.match(source)
            body = source[header.end() if header else 0 :].strip()
            for names in NAMED_ARGUMENTS.findall(header[0] if header else ""):
                body = re.sub(rf"\$({'|'.join(re.findall(r'[A-Za-z_][A-Za-z0-9_]*', names)) or '0'})\b", "$0", body)
            commits.append(Commit(name, int(when), SUBSTITUTION.split(body)))
    return commits


@functools.cache
def _version_at(folder: str, commit: str) -> str:
    paths = map(os.fsdecode, _git(folder, "ls-tree", "-r", "-z", "--name-only", commit).split(b"\0"))
    texts = (
        path
        for path in paths
        if skill_hashes.is_text(path) and not any(map(skill_hashes.is_skipped, path.split("/")[:-1]))
    )
    return skill_hashes.digest({f"/{path}": _git(folder, "cat-file", "blob", f"{commit}:./{path}") for path in texts})


def _git(folder: str, *arguments: str) -> bytes:
    """Nothing, where there is no git or no repository."""
    try:
        return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, timeout=20, check=True).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return b""
