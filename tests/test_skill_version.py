"""The hook's `skill_version`."""

import json
import os
import time

import pytest

from submetrics_made_up.session import append_rows, usage


def save(path, text, hours_ago=2):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    for each in (path, *path.parents[:2]):
        os.utime(each, (0, time.time() - hours_ago * 3600))


@pytest.fixture
def version(rig):
    def of_a_new_call(tag="review"):
        session = rig.session(f"s{len(rig.lines())}", cwd=str(rig.home / "project"))
        prompt = {
            "type": "user",
            "promptId": session.prompt,
            "timestamp": time.strftime("%FT%TZ", time.gmtime(time.time() - 3600)),
        }
        append_rows(session.path, prompt)
        rig.fire(session.start("a", f"[{tag}] x").finish(usage()))
        return rig.lines()[-1]["skill_version"]

    return of_a_new_call


@pytest.mark.parametrize("place", [".claude/skills/review", "project/.claude/skills/review"])
def test_it_follows_the_markdown_and_nothing_else(rig, version, place):
    save(rig.home / place / "SKILL.md", "one\n")
    first = version()
    save(rig.home / place / "script.py", "pass")
    save(rig.home / place / "SKILL.md", "one\r\n")
    assert version() == first
    save(rig.home / place / "notes/more.md", "two")
    assert len({first, version(), None}) == 3


def test_it_is_null_once_the_files_have_changed_since_the_prompt(rig, version):
    save(rig.home / ".claude/skills/review/SKILL.md", "edited before the subagent, but within the run", hours_ago=0.5)
    assert version() is None


def test_it_is_null_once_a_file_has_been_removed(rig, version):
    for name in ("SKILL.md", "more.md"):
        save(rig.home / ".claude/skills/review" / name, "x")
    (rig.home / ".claude/skills/review/more.md").unlink()
    assert version() is None


@pytest.mark.parametrize("tag", ["absent", "../skills/review", "acme:review", "a\0b"])
def test_it_is_null_when_the_skill_cannot_be_found(rig, version, tag):
    save(rig.home / ".claude/skills/review/SKILL.md", "x")
    assert version(tag) is None


def test_backfill_finds_the_skill_of_a_projects_plugin_from_any_folder(rig):
    project = rig.home / "project"
    save(rig.home / "acme/skills/review/SKILL.md", "x")
    save(project / ".claude/settings.json", json.dumps({"enabledPlugins": {"acme@team": True}}))
    installed = {"plugins": {"acme@team": [{"installPath": str(rig.home / "acme")}]}}
    save(rig.claude_folder / "plugins/installed_plugins.json", json.dumps(installed))
    rig.session(cwd=str(project), now=time.time() + 5).start("a", "[acme:review] x").finish(usage())
    rig.run("backfill")
    assert rig.lines()[0]["skill_version"]


def test_backfill_gives_no_version_from_files_that_were_copied_in_with_old_times(rig):
    rig.session(now=time.time() - 600).start("a", "[review] x").finish(usage())
    save(rig.home / ".claude/skills/review/SKILL.md", "drafted long ago, and installed just now")
    rig.run("backfill")
    assert rig.lines()[0]["skill_version"] is None
