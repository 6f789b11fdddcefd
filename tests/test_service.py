"""The systemd unit. A stand-in for `systemctl` notes its calls, since a user manager may be absent."""

import shlex
import subprocess
import sys

import pytest

from rig import PROGRAM, need, wait_until
from submetrics_client.hook import connection
from submetrics_client.log.places import Places

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is for Linux")


@pytest.fixture
def unit(rig):
    stand_in = rig.home / "bin" / "systemctl"
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\necho "$@" >> "$HOME/calls"\n')
    stand_in.chmod(0o755)
    rig.environment["PATH"] = str(stand_in.parent)
    return rig.home / ".config/systemd/user/submetrics.service"


def test_install_and_uninstall(rig, unit):
    assert "systemctl --user enable --now submetrics" in rig.run("service", "install").stdout
    assert f'ExecStart="{PROGRAM}" daemon' in unit.read_text()
    rig.run("service", "uninstall")
    assert not unit.exists()
    calls = (rig.home / "calls").read_text().splitlines()
    assert calls == ["--user daemon-reload", "--user disable --now submetrics", "--user daemon-reload"]


def test_systemd_accepts_the_unit_and_its_command_serves_the_right_log(rig, unit):
    need("systemd-analyze")
    log = str(rig.home / 'a "b" 100%h $x \\ é' / "log.jsonl")
    rig.run("service", "install", env={"SUBMETRICS_LOG": log, "CLAUDE_CONFIG_DIR": "/a\nExecStartPre=/bin/false"})
    verify = ["systemd-analyze", "--user", "--recursive-errors=no", "verify", unit]
    environment = {
        "HOME": str(rig.home),
        "XDG_RUNTIME_DIR": str(rig.home),
        "PATH": "/usr/bin:/bin",
        "SYSTEMD_LOG_LEVEL": "debug",
    }
    dump = subprocess.run(verify, env=environment, capture_output=True, text=True, check=True).stdout
    assert f"Environment: SUBMETRICS_LOG={log}\n" in dump

    settings = dict(line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line)
    assert "ExecStartPre" not in settings
    with subprocess.Popen(
        shlex.split(settings["ExecStart"]), env={"HOME": str(rig.home), "SUBMETRICS_LOG": log}
    ) as daemon:
        try:
            assert wait_until(lambda: connection.ask(Places(log), {"op": "ping"}, 5))["log"] == log
        finally:
            daemon.terminate()


def test_without_systemd_it_says_how_to_run_the_daemon(rig):
    assert "submetrics daemon" in rig.run("service", "install", code=1, env={"PATH": str(rig.home)}).stderr
