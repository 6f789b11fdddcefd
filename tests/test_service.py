"""The systemd unit. A stand-in for `systemctl` notes its calls, since a user manager may be absent."""

import shlex
import socket
import subprocess
import sys
import uuid

import pytest

from rig import PROGRAM, need, wait_until
from submetrics_client import connection

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is for Linux")


@pytest.fixture
def unit(rig):
    stand_in = rig.home / "bin" / "systemctl"
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\necho "$@" >> "$HOME/calls"\n/bin/cat "$HOME/environment" 2>/dev/null || true\n')
    stand_in.chmod(0o755)
    rig.environment["PATH"] = str(stand_in.parent)
    return rig.home / ".config/systemd/user/submetrics.service"


def test_install_and_uninstall(rig, unit):
    assert "systemctl --user enable --now submetrics" in rig.run("service", "install").stdout
    assert f'ExecStart="{PROGRAM}" daemon' in unit.read_text()
    rig.run("service", "uninstall")
    assert not unit.exists()
    assert calls(rig) == ["daemon-reload", "disable --now submetrics.service", "daemon-reload"]


def calls(rig):
    """Those that change something."""
    made = (each.removeprefix("--user ") for each in (rig.home / "calls").read_text().splitlines())
    return [each for each in made if not each.startswith(("show-", "is-"))]


def test_the_unit_goes_where_systemd_looks(rig, unit):
    shell = {"XDG_CONFIG_HOME": str(rig.home / "of-the-shell")}
    rig.run("service", "install", env=shell)
    assert "of-the-shell" in unit.read_text()
    (rig.home / "environment").write_text(f"XDG_CONFIG_HOME=$'{rig.home}/it\\'s é'\n")
    rig.run("service", "install", env=shell)
    assert (rig.home / "it's é/systemd/user" / unit.name).exists()


def test_setup_starts_the_service_and_says_that_claude_is_missing(rig, unit):
    said = rig.run("setup", "--yes").stdout
    assert calls(rig) == ["daemon-reload", "enable submetrics.service", "restart submetrics.service"]
    assert f"`/plugin marketplace add {rig.claude_folder}/submetrics/plugin`" in said
    with rig.daemon():
        assert "Nothing needs to change" in rig.run("setup").stdout
    rig.run("setup", "--uninstall", "--yes")
    assert not unit.exists()


def test_each_log_has_its_own_service_and_only_the_usual_one_is_submetrics(rig, unit):
    work, other = {"CLAUDE_CONFIG_DIR": str(rig.home / "wörk 100%")}, {"SUBMETRICS_LOG": str(rig.home / "other.jsonl")}
    for env in (work, other, {}, work):
        rig.run("setup", "--yes", env=env)
    assert (len(list(unit.parent.iterdir())), "Environment" in unit.read_text()) == (3, False)
    for env in (work, other):
        rig.run("setup", "--uninstall", "--yes", env=env)
    assert list(unit.parent.iterdir()) == [unit]


def test_a_unit_keeps_its_name_and_another_config_folder_leaves_it_alone(rig, unit):
    log = str(rig.home / "shared.jsonl")
    unit.parent.mkdir(parents=True)
    unit.write_text(
        text := f'[Service]\nEnvironment="CLAUDE_CONFIG_DIR={rig.home}/work"\nEnvironment="SUBMETRICS_LOG={log}"\n'
    )
    for env in ({}, {"SUBMETRICS_LOG": log}):
        for undo in ([], ["--uninstall"]):
            rig.run("setup", "--yes", *undo, env=env)
    assert "another config folder" in rig.run("service", "install", "-f", log, code=1).stderr
    assert (list(unit.parent.iterdir()), unit.read_text()) == ([unit], text)
    rig.run("setup", "--yes", env={"SUBMETRICS_LOG": log, "CLAUDE_CONFIG_DIR": str(rig.home / "work")})
    assert (list(unit.parent.iterdir()), "ExecStart" in unit.read_text()) == ([unit], True)


def test_the_daemon_tells_systemd_once_its_socket_answers(rig, unit):
    rig.run("service", "install")
    assert "Type=notify" in unit.read_text()
    address = f"@submetrics-test-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address.replace("@", "\0"))
        manager.settimeout(30)
        with subprocess.Popen([PROGRAM, "daemon"], env=rig.environment | {"NOTIFY_SOCKET": address}) as daemon:
            try:
                assert (manager.recv(100), rig.ping().get("pid")) == (b"READY=1", daemon.pid)
            finally:
                daemon.terminate()


def test_systemd_accepts_the_unit_and_its_command_serves_the_right_log(rig, unit):
    need("systemd-analyze")
    log = str(rig.home / 'a "b" 100%h $x \\ é' / "log.jsonl")
    rig.run("service", "install", env={"SUBMETRICS_LOG": log, "CLAUDE_CONFIG_DIR": "/a\nExecStartPre=/bin/false"})
    [unit] = unit.parent.iterdir()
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
            assert wait_until(lambda: connection.ask(log, {"op": "ping"}, 5))["log"] == log
        finally:
            daemon.terminate()


def test_without_systemd_it_says_how_to_run_the_daemon(rig):
    assert "submetrics daemon" in rig.run("service", "install", code=1, env={"PATH": str(rig.home)}).stderr
