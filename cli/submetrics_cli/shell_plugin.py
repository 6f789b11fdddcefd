"""Recognising the original shell plugin, which writes the same log."""

import json
import os
import re

from submetrics_collector import files, values
from submetrics_collector.claude.settings import Settings

from .installation import NAME, PLUGIN

LOG = re.compile(rf"(/\.claude|CLAUDE_CONFIG_DIR)\}}?/{NAME}\.jsonl\}}?$")
WORD = r"[^\s;|&()<>]+"
DECLARATIONS = ("hooks/hooks.json", ".claude-plugin/plugin.json")


def shell_plugins(settings: Settings) -> list[str]:
    """The other enabled plugins that have its name, or a hook that appends to our log."""
    others = (name for name in settings.plugins if name != PLUGIN)
    return [name for name in others if name.startswith(f"{NAME}@") or _appends(settings.installed(name, "installPath"))]


def _appends(root: str | None) -> bool:
    return root is not None and any(map(_is_append, _hook_code(root)))


def _hook_code(root: str) -> list[str]:
    """The command of each hook, and the scripts that those name."""
    declared = json.dumps([values.parse(files.read(f"{root}/{name}")).get("hooks") for name in DECLARATIONS])
    commands = list(map(json.loads, re.findall(r'"command": ("(?:[^"\\]|\\.)*")', declared)))
    scripts = re.findall(r"CLAUDE_PLUGIN_ROOT\}?\"?(/[^\s\"';|&]+)", "\n".join(commands))
    return [*commands, *(os.fsdecode(files.read(root + script)) for script in scripts)]


def _is_append(code: str) -> bool:
    """It follows the shell's plain variables, and nothing more."""
    code, variables = re.sub(r"(?m)^\s*#.*|[\"']", "", code), dict[str, str]()

    def expanded(word: str) -> str:
        return re.sub(r"\$(\w+)|\$\{(\w+)\}", lambda found: variables.get(found[1] or found[2], found[0]), word)

    for name, value in re.findall(rf"\b(\w+)=({WORD})", code):
        variables[name] = expanded(value)
    return any(LOG.search(expanded(target)) for target in re.findall(rf"(?:>>|\btee +-a) *({WORD})", code))
