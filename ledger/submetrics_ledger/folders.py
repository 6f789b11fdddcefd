"""Finding the logs in a folder."""

import os
from collections.abc import Iterator

SUFFIX = ".jsonl"
BESIDE_A_LOG = (f"{SUFFIX}.lock", f"{SUFFIX}.d")


def contents(folder: str) -> tuple[list[str], list[str]]:
    """The logs at any depth, and the files that only look like one, such as `ci.jsonl.gz`."""
    likely = [path for path in _files(folder, set()) if "json" in os.path.basename(path).lower()]
    logs = [path for path in likely if path.lower().endswith(SUFFIX)]
    return logs, sorted(set(likely) - set(logs))


def _files(folder: str, seen: set[str]) -> Iterator[str]:
    """Unlike a glob, it fails on a folder that it cannot read, whose calls would be missed."""
    seen.add(os.path.realpath(folder))
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if name.startswith(".") or name.endswith(BESIDE_A_LOG):
            continue
        if not os.path.isdir(path):
            yield path
        elif os.path.realpath(path) not in seen:
            yield from _files(path, seen)
