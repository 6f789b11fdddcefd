"""`submetrics doctor`."""

import json
import os
import sys
from pathlib import Path

import pytest

from rig import record
from submetrics_client import connection
from submetrics_collector.log import spool
from submetrics_made_up.session import usage


def enable(rig, *plugins, **settings):
    (rig.claude_folder / "settings.json").write_text(
        json.dumps({"enabledPlugins": dict.fromkeys(plugins, True), **settings})
    )


@pytest.fixture(autouse=True)
def healthy(rig):
    rig.environment["PATH"] = str(Path(sys.executable).parent)
    rig.fire(rig.finished())
    enable(rig, "subagent-metrics@submetrics")


def test_a_sound_set_up_has_nothing_to_mend(rig):
    with rig.daemon():
        assert {finding["status"] for finding in rig.json("doctor")["findings"]} == {"ok"}
        assert "answers" in rig.run("doctor").stdout


def stuck_spool(rig):
    spool.put(rig.places, [record()])
    os.utime(spool.waiting(rig.places)[0], (0, 0))


FAULTS = {
    "disabled": (enable, "plugin", "problem"),
    "hooks off": (lambda rig: enable(rig, "subagent-metrics@submetrics", disableAllHooks=True), "plugin", "problem"),
    "shell plugin": (
        lambda rig: enable(rig, "subagent-metrics@submetrics", "subagent-metrics@old"),
        "shell plugin",
        "problem",
    ),
    "no python": (lambda rig: rig.environment.update(PATH="/nowhere"), "python3", "problem"),
    "open mode": (lambda rig: rig.log.chmod(0o644), "log mode", "warning"),
    "read-only": (lambda rig: rig.log.chmod(0o400), "log mode", "problem"),
    "bad line": (lambda rig: rig.log.write_bytes(rig.log.read_bytes() + b"{oops\n"), "log", "problem"),
    "stale socket": (lambda rig: Path(connection.socket_of(rig.places.log)).touch(), "daemon", "warning"),
    "spool": (stuck_spool, "spool", "problem"),
    "troubles": (lambda rig: rig.fire(b"{"), "troubles", "warning"),
    "bad config": (lambda rig: rig.budget(action="halt"), "config", "problem"),
    "action with no limit": (lambda rig: rig.budget(action="warn"), "budget", "warning"),
    "endless number": (lambda rig: rig.configure("[budget]\nsession_calls = " + "9" * 5000), "config", "problem"),
    "mistyped like": (lambda rig: rig.configure('[prices.x]\nlike = "claude-opus-55"'), "config", "problem"),
    "budget with no daemon": (lambda rig: rig.budget(session_calls=5), "budget", "warning"),
    "missed call": (lambda rig: rig.finished(session="missed"), "transcripts", "problem"),
    "new format": (lambda rig: rig.fire(rig.session().start("b", "x").finish({"tokens": 5})), "format", "problem"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_found_with_its_remedy(rig, fault):
    cause, check, status = FAULTS[fault]
    cause(rig)
    report = rig.json("doctor", code=int(status == "problem"))
    [finding] = [each for each in report["findings"] if each["status"] != "ok"]
    assert (finding["check"], finding["status"], report["ok"]) == (check, status, status != "problem")
    assert finding["fix"]


LOG = "~/.claude/subagent-metrics.jsonl"


@pytest.mark.parametrize(
    ("script", "is_rival"),
    [
        (f'jq -c . >> "{LOG}"', True),
        (f'LOG="${{LOG:-{LOG}}}"\n(flock 9; echo "$line" >> "$LOG") 9>"$LOG.lock"', True),
        ('DIR="$HOME/.claude"; LOG="$DIR/subagent-metrics.jsonl"; cat >> "${LOG}"', True),
        (f'LOG={LOG}; wc "$LOG" >> "${{LOG%.jsonl}}.txt" >> "$LOG-summary" >> ~/old/subagent-metrics.jsonl', False),
        (f"jq -c . | tee -a {LOG}", True),
        (f"jq -s length {LOG} >> ~/weekly.txt", False),
        (f'LOG={LOG}\n# as in: echo >> $LOG\nwc -l "$LOG" >> "${{LOG}}.count"', False),
    ],
)
def test_only_a_plugin_whose_hook_appends_to_the_log_is_the_shell_plugin(rig, script, is_rival):
    hook = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/scripts/hook.sh"'}
    files = {
        "other/hooks/hooks.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}),
        "other/scripts/hook.sh": script,
        "other/scripts/no-hook.sh": f"cat >> {LOG}",
        ".claude/plugins/installed_plugins.json": json.dumps(
            {"plugins": {"x@y": [{"installPath": f"{rig.home}/other"}]}}
        ),
    }
    for name, text in files.items():
        (rig.home / name).parent.mkdir(parents=True, exist_ok=True)
        (rig.home / name).write_text(text)
    enable(rig, "subagent-metrics@submetrics", "x@y")
    assert ("x@y logs the same calls" in rig.run("doctor", code=int(is_rival)).stdout) == is_rival


def test_a_budgets_models_with_no_rate_are_named_whether_logged_or_running(rig):
    rig.budget(session_usd=5)
    rig.fire(rig.session().start("b", "x", "glm-5").finish(usage()))
    rig.session().start("c", "y", "kimi").work([usage()])
    with rig.daemon():
        [finding] = [each for each in rig.json("doctor")["findings"] if each["status"] != "ok"]
    assert finding["message"].endswith("glm-5, kimi")


def test_a_daemon_that_reads_another_config_is_named(rig):
    rig.budget(session_calls=5)
    rig.environment["XDG_CONFIG_HOME"] = str(rig.home / "elsewhere")
    with rig.daemon():
        assert "elsewhere" in json.dumps(rig.json("doctor", env={"XDG_CONFIG_HOME": ""}))
