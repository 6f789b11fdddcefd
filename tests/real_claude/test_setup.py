"""`submetrics setup` with the real `claude plugin`."""

import json
import re
import shutil
import subprocess
import time
from functools import partial

import pytest

from rig import PROGRAM, ROOT
from submetrics_made_up.session import usage

from .fake_api import Step
from .scenarios import Scenario, waited

PLUGIN = "subagent-metrics@submetrics"
ONE_CALL = Scenario({"main": [Step([waited("[x] work", "a")])]}, [])


@pytest.fixture
def submetrics(claude, rig):
    (rig.home / "bin").mkdir()
    (rig.home / "bin/claude").symlink_to(claude.program)
    for name in ("python3", "unshare", "git"):  # and so no systemctl
        (rig.home / "bin" / name).symlink_to(shutil.which(name, path="/usr/bin:/bin"))
    claude.plugin = []

    def run(*arguments, typed="", code=0):
        start = partial(subprocess.Popen, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with claude.isolated(
            start, [PROGRAM, *arguments], {}, {"PATH": str(rig.home / "bin"), "COLUMNS": "300"}
        ) as process:
            output = process.communicate(typed, timeout=120)[0]
        assert process.returncode == code, output
        return output

    return run


def settings(rig, **new):
    path = rig.claude_folder / "settings.json"
    if new:
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(new))
    return json.loads(path.read_text())


def installs(claude):
    return [each for each in json.loads(claude.command("plugin", "list", "--json")) if each["id"] == PLUGIN]


def files_in(rig):
    wanted = (rig.claude_folder / "settings.json", *rig.claude_folder.glob("plugins/*.json"), rig.log)
    return {
        path: path.read_bytes() for path in (*wanted, *rig.claude_folder.glob("submetrics/**/*.js*")) if path.exists()
    }


def test_it_leads_to_a_logged_session_changes_nothing_again_and_can_be_undone(claude, rig, submetrics):
    own = settings(rig, model="opus", permissions={"allow": ["Bash(echo é)"]})
    claude.play(ONE_CALL)
    before = files_in(rig)
    assert "Install" in submetrics("setup", "--dry-run")
    submetrics("setup", typed="n\n", code=1)
    assert files_in(rig) == before

    said = submetrics("setup", typed="y\ny\n")
    assert all(words in said for words in ("Logged 1 call", "is enabled", "Total", "no systemd"))
    assert "problem" not in said
    assert settings(rig).items() >= own.items()
    with claude.running(["-p", ONE_CALL.prompt], ONE_CALL.script) as process:
        process.communicate(timeout=120)
    assert len(rig.lines()) == 2

    before = files_in(rig)
    assert "Nothing needs to change" in submetrics("setup")
    assert files_in(rig) == before

    (rig.claude_folder / "submetrics/mine.jsonl").touch()
    submetrics("setup", "--uninstall", "--yes")
    assert {name: value for name, value in settings(rig).items() if value} == own
    assert (installs(claude), len(rig.lines())) == ([], 2)
    assert [path.name for path in (rig.claude_folder / "submetrics").iterdir()] == ["mine.jsonl"]


def test_it_shows_the_bill_of_a_user_who_has_run_no_subagent(claude, rig, submetrics):
    claude.play(Scenario({"main": []}, []))
    assert "Total" in submetrics("setup", "--yes")


def test_it_takes_over_from_an_earlier_release_whose_clone_is_gone(claude, rig, submetrics):
    clone = submetrics_copy(rig)
    (clone / ".claude-plugin/plugin.json").write_text('{"name": "subagent-metrics", "version": "0.12.0"}')
    by_hand = [
        {"type": "command", "command": command}
        for command in ("submetrics-hook || exit 1", "true || upload-submetrics-hook-log")
    ]
    own_line = {"type": "command", "command": "echo mine"}
    settings(rig, hooks={"Stop": [{"hooks": by_hand}]}, statusLine=own_line)
    claude.command("plugin", "marketplace", "add", str(clone))
    claude.command("plugin", "install", PLUGIN)
    shutil.rmtree(clone)
    assert "which is gone" in submetrics("doctor", code=1)

    said = submetrics("setup", "--yes")
    assert "problem" not in said
    assert "Nothing is logged yet. Work in Claude Code" in said
    [installed] = installs(claude)
    assert installed["version"] in submetrics("--version")
    assert (settings(rig)["hooks"], settings(rig)["statusLine"]) == ({"Stop": [{"hooks": by_hand[1:]}]}, own_line)
    claude.play(ONE_CALL)
    assert len(rig.lines()) == 1


def test_it_offers_to_disable_the_shell_plugin(claude, rig, submetrics):
    old = rig.home / "old/.claude-plugin"
    old.mkdir(parents=True)
    (old / "plugin.json").write_text('{"name": "subagent-metrics"}')
    entry = {"name": "subagent-metrics", "source": "./"}
    (old / "marketplace.json").write_text(json.dumps({"name": "old", "owner": {"name": "x"}, "plugins": [entry]}))
    claude.command("plugin", "marketplace", "add", str(old.parent))
    claude.command("plugin", "install", "subagent-metrics@old")
    submetrics("setup", typed="y\nn\nn\n")
    assert (settings(rig)["enabledPlugins"]["subagent-metrics@old"], "statusLine" in settings(rig)) == (True, False)
    submetrics("setup", "--yes")
    assert settings(rig)["enabledPlugins"] == {"subagent-metrics@old": False, PLUGIN: True}
    submetrics("setup", "--uninstall", "--yes")
    assert settings(rig)["enabledPlugins"] == {"subagent-metrics@old": True}


def test_commands_read_the_settings_as_claude_code_does(claude, rig, submetrics):
    settings(rig, env={"SUBMETRICS_LOG": str(rig.home / "elsewhere.jsonl")})
    claude.make_project({"sub/file": "x"})
    claude.command("plugin", "marketplace", "add", str(submetrics_copy(rig)))
    claude.command("plugin", "install", PLUGIN, "--scope", "local")
    claude.project /= "sub"
    with claude.running(["-p", ONE_CALL.prompt], ONE_CALL.script) as process:
        process.communicate(timeout=120)
    assert "is enabled" in submetrics("doctor")
    assert json.loads(submetrics("summary", "--format", "json"))["total"]["calls"] == 1
    assert not rig.log.exists()


def submetrics_copy(rig):
    for folder in (".claude-plugin", "hooks", "client", "collector"):
        shutil.copytree(ROOT / folder, rig.home / "copy" / folder)
    return rig.home / "copy"


POLICIES = {
    "allowManagedHooksOnly": {"allowManagedHooksOnly": True},
    "disableAllHooks": {"disableAllHooks": True},
    "enabledPlugins": {"enabledPlugins": {PLUGIN: False}},
    None: {"allowManagedHooksOnly": True, "enabledPlugins": {PLUGIN: True}},
}


@pytest.mark.parametrize("key", POLICIES)
def test_doctor_names_the_managed_setting_that_blocks_the_hooks(claude, rig, submetrics, key):
    submetrics("setup", "--yes")
    drop_in = rig.home / "etc/claude-code/managed-settings.d/policy.json"
    drop_in.parent.mkdir(parents=True)
    drop_in.write_text(json.dumps(POLICIES[key]))
    script = 'mount --bind ~/etc /etc && "$0" -p hello </dev/null >/dev/null; COLUMNS=300 "$1" doctor'
    start = partial(subprocess.Popen, text=True, stdout=subprocess.PIPE)
    with claude.isolated(start, ["/bin/sh", "-c", script, claude.program, PROGRAM], {}, None, "-rnm") as process:
        said = process.communicate(timeout=120)[0]
    assert bool(rig.main_lines()) == (key is None)
    assert (f"managed settings block our hooks, by {key}" if key else "is enabled") in said


def test_it_ends_with_the_largest_causes_and_saving_though_the_work_is_old(claude, rig):
    main = rig.session(now=time.time() - 90 * 86_400).main()
    main.ask("p1")
    main.work([usage(0, 200, 0, 10_000)], tool={"name": "Read"})
    main.finish(usage(0, 100, 10_000, 3000))
    with claude.submetrics(["setup", "--yes"], {}) as process:
        last_screen = "\n".join(process.communicate(timeout=120)[0].splitlines()[-24:])
    assert re.search("largest causes.*opening.*tool Read.*output.*Cheaper model: save", last_screen, re.DOTALL)
