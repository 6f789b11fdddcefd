"""Our own copy of the plugin. Claude Code runs a plugin from its folder, which so must outlive clones and upgrades."""

import os
import shlex
import sys
from pathlib import Path

import submetrics_client
import submetrics_collector
from submetrics_client.environment import config_folder
from submetrics_collector import files

from ..installation import program

INTERPRETER = "hooks/interpreter"  # for hooks/python.sh
LAUNCHER = "bin/submetrics"  # for the plugin's skill and slash command, as Claude Code's PATH may lack the program


def home() -> Path:
    return Path(config_folder(), "submetrics")


def folder() -> Path:
    return home() / "plugin"


def is_current() -> bool:
    return _contents(folder()) == _wanted()


def write() -> None:
    """File by file, as open sessions go on running its hooks."""
    wanted, present = _wanted(), _contents(folder())
    for name, content in wanted.items():
        if present.get(name) != content:
            files.replace(str(folder() / name), content)
    (folder() / LAUNCHER).chmod(0o700)
    for name in present.keys() - wanted.keys():
        (folder() / name).unlink()


def _wanted() -> dict[str, bytes]:
    packages = {
        "client/submetrics_client": submetrics_client.__file__,
        "collector/submetrics_collector": submetrics_collector.__file__,
    }
    return {
        **_contents(Path(__file__).parent.parent / "plugin"),
        **{
            f"{folder}/{name}": content
            for folder, file in packages.items()
            for name, content in _contents(Path(file).parent).items()
        },
        INTERPRETER: os.fsencode(f"{sys.executable}\n"),
        LAUNCHER: os.fsencode(f'#!/bin/sh\nexec {shlex.join(program())} "$@"\n'),
    }


def _contents(root: Path) -> dict[str, bytes]:
    paths = (Path(parent, name) for parent, _, names in os.walk(root, followlinks=True) for name in names)
    found = {str(path.relative_to(root)): path for path in paths}
    made_by_others = ("__pycache__/", ".claude-plugin/types/", "tsconfig.json")
    return {name: path.read_bytes() for name, path in found.items() if not any(each in name for each in made_by_others)}
