"""The entries of the user's settings.json that are ours: the status line, and hooks that were added by hand."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from submetrics_collector import files, values
from submetrics_collector.claude.settings import Settings, user_settings_path
from submetrics_ledger.errors import UserError

from ..installation import HOOK_PROGRAM, PLUGIN, own_context, program
from .plan import Plan

Json = dict[str, Any]
REFRESH_S = 3  # without it, the line would stand still while only subagents work


def _path() -> str:
    return user_settings_path(own_context().config_folder)


def read() -> Json:
    try:
        settings = json.loads(Path(_path()).read_bytes().strip() or "{}")
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise UserError(f"{_path()} is not valid JSON, so nothing was changed: {error}") from None
    if not isinstance(settings, dict):
        raise UserError(f"{_path()} holds no JSON object, so nothing was changed")
    return settings


def install(plan: Plan, settings: Settings) -> None:
    own, command = read(), shlex.join([*program(), "statusline"])
    if _without_our_hooks(own) != own and (shutil.which("claude") or PLUGIN in settings.plugins):
        plan.add(f"Take {HOOK_PROGRAM} out of {_path()}, as the plugin has the hooks", _hand_hooks_over)
    if re.search(rf"{HOOK_PROGRAM}(?![\w.-])", json.dumps(_without_our_hooks(own).get("hooks"))):
        plan.left.append(f"A hook of yours in {_path()} runs {HOOK_PROGRAM}, which the plugin also does.")
    if "statusLine" not in settings.all:
        line = {"type": "command", "command": command, "refreshInterval": REFRESH_S}
        plan.add("Show costs in Claude Code's status line", partial(_edit, _with_status_line(line)), is_offer=True)
    elif (ours := _our_status_line(own)) and not shutil.which(shlex.split(ours["command"])[0]):
        plan.add(
            "Point the status line at this program", partial(_edit, _with_status_line(ours | {"command": command}))
        )


def uninstall(plan: Plan) -> None:
    if _our_status_line(read()):
        plan.add("Remove our status line", partial(_edit, _with_status_line(None)))


def _our_status_line(settings: Json) -> Json | None:
    """A command that does more than run ours is the user's."""
    line = values.mapping(settings.get("statusLine"))
    try:
        first, *rest = shlex.split(str(line.get("command")))
    except ValueError:
        return None
    is_script = os.path.basename(first) == "submetrics" and rest == ["statusline"]
    return line if is_script or rest == ["-m", "submetrics_cli", "statusline"] else None


def _with_status_line(line: Json | None) -> Callable[[Json], Json]:
    if line:
        return lambda settings: settings | {"statusLine": line}
    return lambda settings: {name: value for name, value in settings.items() if name != "statusLine"}


def _hand_hooks_over() -> None:
    if PLUGIN not in Settings(own_context(), None).plugins:
        raise UserError("the plugin is not enabled, so they stay")
    _edit(_without_our_hooks)


def _without_our_hooks(settings: Json) -> Json:
    hooks = values.mapping(settings.get("hooks"))
    groups = (group for groups in hooks.values() for group in values.mappings(groups))
    if not any(_is_our_hook(each) for group in groups for each in values.mappings(group.get("hooks"))):
        return settings
    events: Json = {}
    for event, of_event in hooks.items():
        for group in values.mappings(of_event):
            if kept := [each for each in values.mappings(group.get("hooks")) if not _is_our_hook(each)]:
                events.setdefault(event, []).append(group | {"hooks": kept})
    return settings | {"hooks": events}


def _is_our_hook(hook: Json) -> bool:
    """A command that does more than run ours is the user's."""
    return bool(
        re.fullmatch(rf"(SUBMETRICS_BUDGET=\S+ )?(\S*/)?{HOOK_PROGRAM}( *\|\| *exit 1)?", str(hook.get("command")))
    )


def _edit(change: Callable[[Json], Json]) -> None:
    """It is read afresh, as `claude plugin` writes it too. A link to it and its mode stay."""
    path = os.path.realpath(_path())
    mode = os.stat(path).st_mode if os.path.exists(path) else 0o600
    files.replace(
        path, (json.dumps(change(read()), indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
    )
    os.chmod(path, mode)
