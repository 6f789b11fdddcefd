"""What differs on a Mac, or on Windows, played here with stand-ins."""

import json
import os
import plistlib
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from receiver import Receiver
from rig import PROGRAM, ROOT, line, need, wait_until
from submetrics_collector.claude import process
from submetrics_collector.context import Context


def stand_in(rig, name, script):
    (path := rig.home / "bin" / name).parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    rig.environment["PATH"] = f"{path.parent}:/usr/bin:/bin"


@pytest.fixture
def agents(rig):
    stand_in(rig, "launchctl", f'exec "{sys.executable}" "{Path(__file__).with_name("launchctl.py")}" "$@"')
    yield rig.home / "Library/LaunchAgents"
    rig.run("service", "uninstall")


@pytest.mark.parametrize("is_over_ssh", [False, True])
def test_setup_starts_the_daemon_once_and_uninstall_ends_it(rig, agents, is_over_ssh):
    if is_over_ssh:
        (rig.home / "over-ssh").touch()
    rig.run("setup", "--yes")
    agent = plistlib.loads((agents / "submetrics.plist").read_bytes())
    assert (agent["ProgramArguments"], agent["KeepAlive"]) == ([str(PROGRAM), "daemon"], {"SuccessfulExit": False})
    first = rig.ping()["pid"]
    assert "Nothing needs to change" in rig.run("setup").stdout

    os.kill(first, signal.SIGTERM)
    wait_until(lambda: not Path(rig.places.state, "daemon.sock").exists())
    assert "launchd has it as submetrics" in rig.run("doctor", code=1).stdout
    rig.run("setup", "--yes")
    assert rig.ping()["pid"] != first
    rig.run("setup", "--uninstall", "--yes")
    assert (wait_until(lambda: not rig.ping()), list(agents.iterdir())) == (True, [])


def test_a_log_of_its_own_gets_an_agent_that_ships_it(rig, agents):
    receiver, log = Receiver(), rig.write(line(), log=rig.home / "<a & b>" / "log.jsonl")
    rig.environment["SUBMETRICS_LOG"] = str(log)
    with receiver.http() as endpoint:
        rig.run("service", "install", "--ship", env={"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint})
        assert len(wait_until(receiver.take)) == 2
    [ship] = agents.glob("submetrics-*-ship.plist")
    assert (plistlib.loads(ship.read_bytes())["StartInterval"], ship.stat().st_mode & 0o077) == (3600, 0)
    assert rig.json("top")["sessions"] == []


def hook_commands():
    events = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    return {name: groups[0]["hooks"][0]["command"] for name, groups in events.items()}


def run_hook(rig, plugin, event):
    environment = rig.environment | {"CLAUDE_PLUGIN_ROOT": str(plugin)}
    command = hook_commands()[event["hook_event_name"]]
    return subprocess.run(
        command, shell=True, env=environment, input=json.dumps(event), text=True, capture_output=True, check=True
    )


def test_after_setup_the_hook_needs_python3_only_if_its_interpreter_is_gone(rig):
    stand_in(rig, "python3", "echo the stub")
    rig.environment["PATH"] = str(rig.home / "bin")
    rig.run("setup", "--yes")
    plugin = rig.claude_folder / "submetrics/plugin"
    assert {run_hook(rig, plugin, rig.session().event(name)).stdout for name in hook_commands()} == {""}
    run_hook(rig, plugin, rig.finished())
    assert len(rig.lines()) == 1
    (plugin / "hooks/interpreter").write_text("/gone/python\n")
    assert run_hook(rig, plugin, rig.finished()).stdout == "the stub\n"


@pytest.mark.parametrize("limited", [".config", "Library/Application Support"])
@pytest.mark.parametrize("has_other", [False, True])
def test_the_hook_and_the_command_find_the_same_config(rig, limited, has_other):
    for folder in (".config", "Library/Application Support") if has_other else [limited]:
        (rig.home / folder / "submetrics").mkdir(parents=True)
        (rig.home / folder / "submetrics/config.toml").write_text("[budget]\nday_usd = 5" * (folder == limited))
    stand_in(rig, "python3", "echo started")
    starts = bool(run_hook(rig, ROOT, rig.session().event("PreToolUse")).stdout)
    said = rig.run("doctor", "--format", "json", code=1).stdout
    assert starts == ("day_usd = 5" in said) == (limited == ".config" or not has_other)
    assert ("is ignored" in said) == has_other


def test_without_proc_a_reused_process_id_is_another_process(rig, monkeypatch):
    need("ps")
    monkeypatch.setattr(process, "_has_proc", lambda: False)
    context = Context(home=str(rig.home), config_folder=str(rig.claude_folder), pid=None, pid_space="")
    identity = process.identify(os.getpid(), context)
    assert process.is_running(identity, context)
    assert process.is_running(identity | {"start": "2020-01-01T00:00:00Z"}, context) is False

    (entry := rig.claude_folder / "sessions/1.json").parent.mkdir(parents=True)
    entry.write_text(json.dumps({"pid": os.getpid(), "sessionId": "s", "procStart": "in some form"}))
    assert process.registered(context) == {"s": os.getpid()}
    os.utime(entry, (0, time.time() - 86_400))
    assert process.registered(context) == {}


@pytest.mark.parametrize(("module", "times"), [("submetrics_cli.start", [1, 1]), ("submetrics_client.hook", [1, 0])])
def test_native_windows_is_pointed_to_wsl(rig, module, times):
    script = f"import sys; sys.platform = 'win32'; sys.modules['fcntl'] = None; from {module} import main; main()"
    command = [sys.executable, "-c", script]
    runs = [
        subprocess.run(command, env=rig.environment, input="{}", capture_output=True, text=True, check=False)
        for _ in times
    ]
    assert [(run.stdout + run.stderr).count("\n") for run in runs] == times
    assert "WSL" in runs[0].stdout + runs[0].stderr
