"""What is shipped: the wheel, the manifests, and the docs' list of commands."""

import ast
import graphlib
import importlib.util
import json
import re
import subprocess
import sys
import zipfile

from rig import ROOT
from submetrics_client import __version__

HEAVY = {"typing", "dataclasses", "pathlib", "logging", "uuid", "datetime", "hashlib", "socket"}


def test_plugin_and_package_have_one_version(rig):
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__
    assert __version__ in rig.run("--version").stdout


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-d", tmp_path, "-t"]
    subprocess.run([*build, "sdist"], cwd=ROOT, check=True)  # as `uv build` does, by way of a source archive
    subprocess.run(["tar", "xf", *tmp_path.glob("*.tar.gz")], cwd=tmp_path, check=True)
    subprocess.run([*build, "wheel"], cwd=tmp_path / f"submetrics-{__version__}", check=True)
    shipped = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    sources = (path for path in ROOT.glob("*/submetrics_*/**/*") if path.is_file() and "__pycache__" not in path.parts)
    assert {"/".join(path.relative_to(ROOT).parts[1:]) for path in sources} <= shipped
    linked = ("systemd/submetrics.service", "plugin/hooks/hooks.json", "plugin/.claude-plugin/plugin.json")
    assert {f"submetrics_cli/{name}" for name in (*linked, "plugin/skills/costs/SKILL.md")} <= shipped


def test_the_installed_hook_logs_a_call(rig):
    rig.hook_command = [sys.executable.rpartition("/")[0] + "/submetrics-hook"]
    rig.fire(rig.finished())
    assert len(rig.lines()) == 1


def imported_by_hook(rig):
    command = [sys.executable, "-X", "importtime", *rig.hook_command[1:]]
    run = subprocess.run(
        command, input=json.dumps(rig.finished()), env=rig.environment, capture_output=True, text=True, check=True
    )
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_the_hook_imports_nothing_heavy_and_with_a_daemon_no_collector(rig):
    assert imported_by_hook(rig) & {*HEAVY, "submetrics_collector.log.commit"} == {"submetrics_collector.log.commit"}
    with rig.daemon():
        assert imported_by_hook(rig) & {*HEAVY, "json", "submetrics_collector"} == set()


def imports_by_module():
    """Also those inside functions, and those for types alone."""
    sources = (path for path in ROOT.glob("*/submetrics_*/**/*.py") if "plugin" not in path.parts)
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts[1:]): path for path in sources}
    graph = {name.removesuffix(".__init__"): set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                found = {each if (each := f"{base}.{alias.name}") in graph else base for alias in node.names}
                graph[name.removesuffix(".__init__")] |= found & graph.keys()
    return graph


def test_imports_go_one_way():
    graph = imports_by_module()
    graphlib.TopologicalSorter(graph).prepare()
    barred = {
        "submetrics_client": ("submetrics_ledger", "submetrics_daemon", "submetrics_cli."),
        "submetrics_collector": ("submetrics_client", "submetrics_ledger", "submetrics_daemon", "submetrics_cli."),
        "submetrics_ledger": ("submetrics_collector.claude", "submetrics_daemon", "submetrics_cli."),
        "submetrics_daemon": ("submetrics_cli.",),
    }
    edges = ((name, each) for name in graph for each in graph[name])
    assert [(name, each) for name, each in edges if each.startswith(barred.get(name.partition(".")[0], ()))] == []


def test_the_collector_reads_no_environment():
    sources = {path.name: path.read_text() for path in ROOT.glob("collector/**/*.py")}
    assert [name for name, text in sources.items() if re.search(r"os\.(environ|getenv|getcwd)|expanduser", text)] == []


def test_a_missing_hook_script_never_exits_2(tmp_path):
    events = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    for group in (group for groups in events.values() for group in groups):
        environment = {"PATH": sys.executable.rpartition("/")[0], "CLAUDE_PLUGIN_ROOT": str(tmp_path)}
        assert (
            subprocess.run(
                group["hooks"][0]["command"], shell=True, env=environment, capture_output=True, check=False
            ).returncode
            == 1
        )


def test_the_demo_leaves_the_home_alone(rig):
    shown = rig.run("demo").stdout
    assert all(words in shown for words in ("Cheaper model", "6 → 6", "cheaper"))
    assert "wrote 0 lines" not in shown
    assert list(rig.home.iterdir()) == []
