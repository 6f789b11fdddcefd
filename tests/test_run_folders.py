"""The copy in which a run of `try` takes place."""

import subprocess
import tempfile

import pytest

from rig import PROGRAM, need
from submetrics_cli.experiment import checkout
from submetrics_cli.experiment.copies import Copies
from submetrics_cli.experiment.earlier import changes_to
from submetrics_cli.experiment.subject import find_skill, project_at
from submetrics_cli.installation import own_context
from submetrics_ledger.errors import UserError

OWN = ".claude/skills/tidy"
START = f"""git config --global user.name t; git config --global user.email t@example.com
    git init -q --bare -b main origin; git clone -q origin shop 2>/dev/null; cd shop
    mkdir -p {OWN} .claude/agents src; echo old > {OWN}/SKILL.md; echo old > {OWN}/gone.sh
    echo old > .claude/agents/a.md
    echo 1 > src/app.py; echo 1 > staged; echo 1 > deleted; printf 'secret\\n*.local.json\\nworktrees\\n' > .gitignore
    git add .; git commit -qm start; git push -qu origin HEAD:main; git branch other; git remote set-head origin main
    echo 0 > staged; git stash -q"""
EDIT = f"""echo new > {OWN}/SKILL.md; rm {OWN}/gone.sh; echo new > '{OWN}/new [1].sh'; echo new > .claude/agents/a.md
    echo 2 > src/app.py; echo 2 > staged; git add staged; rm deleted; echo > untracked; echo > secret
    echo {{}} > .claude/settings.local.json; ln -s $PWD/src/app.py link"""


@pytest.fixture
def sh(rig):
    need("git")

    def run(script, folder=rig.home):
        return subprocess.run(
            ["sh", "-ec", script], cwd=folder, env=rig.environment, check=True, capture_output=True, text=True
        ).stdout

    run(START)
    return run


def copies_of(folder, tmp_path, against="HEAD"):
    """Where the runs of `before` and `after` start."""
    project = project_at(folder, own_context())
    skill = find_skill("tidy", project, [], own_context())
    changes = changes_to(against, skill, project)
    copies = Copies(tmp_path / "originals", project, skill, changes)
    for name, own in (("before", changes), ("after", {})):
        copies.make(tmp_path / name, own)
    return [copies.cwd_in(tmp_path / name) for name in ("before", "after")]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("is_linked", [False, True], ids=["clone", "linked worktree"])
def test_only_the_variant_differs_and_nothing_leads_back(rig, sh, tmp_path, is_linked):
    shop = rig.home / "shop"
    if is_linked:
        sh("git worktree add -q ../linked other", shop)
        shop = rig.home / "linked"
    sh(f"{EDIT}; git worktree add -q .claude/worktrees/x", shop)
    untouched = contents(rig.home)
    before, after = copies_of(shop, tmp_path)

    for copy, version, script in ((before, "old", "gone.sh"), (after, "new", "new [1].sh")):
        assert sh(f"cat {OWN}/* .claude/agents/*", copy).split() == [version] * 3
        assert {path.name for path in (copy / OWN).iterdir()} == {"SKILL.md", script}
        assert sh("git status --short", copy) == " D deleted\n M src/app.py\nM  staged\n?? link\n?? untracked\n"
        assert [(copy / name).exists() for name in ("secret", ".claude/worktrees", ".claude/settings.local.json")] == [
            False,
            False,
            True,
        ]
    seen = "git diff; git diff HEAD; git log --oneline origin/HEAD other; git branch --show-current"
    assert sh(seen, before) == sh(seen, after)
    sh(
        "echo 3 > link; git commit -qam more; git branch -f other2; git gc -q --prune=now; ! git push origin HEAD:x",
        after,
    )
    assert contents(rig.home) == untouched


def test_a_run_starts_in_the_same_subfolder(rig, sh, tmp_path):
    sh(EDIT, rig.home / "shop")
    before, _ = copies_of(rig.home / "shop/src", tmp_path)
    assert sh(f"cat app.py ../{OWN}/SKILL.md", before) == "2\nold\n"


@pytest.mark.parametrize("link", [OWN, ".claude", f"{OWN}/SKILL.md"])
def test_a_skill_behind_a_link_has_its_own_history_and_stays_as_it_is(rig, sh, tmp_path, link):
    sh(f"""mkdir dotfiles; mv shop/{link} dotfiles/it; ln -s $PWD/dotfiles/it shop/{link}
        cd dotfiles; git init -q; git add .; git commit -qm start; echo new > ../shop/{OWN}/SKILL.md""")
    copies = copies_of(rig.home / "shop", tmp_path)
    assert [(each / OWN / "SKILL.md").read_text() for each in (*copies, rig.home / "shop")] == [
        "old\n",
        "new\n",
        "new\n",
    ]
    assert len({sh("git status --short -uall; git diff", each) for each in copies}) == 1


@pytest.mark.parametrize("copied", [OWN, ".claude", "."])
def test_a_folder_can_be_the_version_before_in_a_project_with_no_git(rig, sh, tmp_path, copied):
    sh(f"rm -rf shop/.git; cp -r shop/{copied} saved; echo new > shop/{OWN}/SKILL.md; echo > shop/secret")
    copies = copies_of(rig.home / "shop", tmp_path, str(rig.home / "saved"))
    assert [sh(f"cat {OWN}/SKILL.md; test ! -e secret", each) for each in copies] == ["old\n", "new\n"]


def test_a_shallow_checkout_with_no_branch_keeps_its_history(rig, sh, tmp_path):
    sh(f"""cd shop; git commit -q --allow-empty -m more; cd ..; git clone -q --depth 1 file://$PWD/shop ci
        cd ci; git checkout -q --detach; echo new > {OWN}/SKILL.md""")
    before, _ = copies_of(rig.home / "ci", tmp_path, "origin/main")
    assert sh("git log --format=%s; git status --short", before) == "more\n"


@pytest.mark.parametrize(
    "state",
    [
        f"git add {OWN}",
        "echo 1 > later; git add --intent-to-add later",
        "git update-index --assume-unchanged staged; echo 3 > staged",
        "git sparse-checkout set --sparse-index .claude",
        "git update-index --split-index",
        "git -c protocol.file.allow=always submodule add -q ../origin lib; echo 2 > lib/staged",
    ],
)
def test_git_shows_in_each_copy_what_it_shows_in_the_project(rig, sh, tmp_path, state):
    sh(f"echo new > {OWN}/SKILL.md; {state}", shop := rig.home / "shop")
    seen = "git status --short -- ':!.claude'; git diff -- ':!.claude'; git diff --cached; git submodule status"
    assert [sh(seen, each) for each in copies_of(shop, tmp_path)] == [sh(seen, shop)] * 2


def test_nothing_is_written_through_a_link_that_leaves_the_copy(rig, sh, tmp_path):
    sh(f"""mkdir dotfiles; mv shop/{OWN} dotfiles/it; mv shop/.claude shop/config; ln -s config shop/.claude
        ln -s $PWD/dotfiles/it shop/{OWN}
        cd dotfiles; git init -q; git add .; git commit -qm start; echo new > it/SKILL.md""")
    untouched = contents(rig.home)
    with pytest.raises(UserError, match="outside the project"):
        copies_of(rig.home / "shop", tmp_path)
    assert contents(rig.home) == untouched


def test_copies_are_not_made_inside_the_project(rig, sh, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(rig.home / "shop/src"))
    with pytest.raises(UserError, match="TMPDIR"):
        project_at(rig.home / "shop", own_context())


def test_a_project_past_the_limit_is_refused(rig, sh, tmp_path, monkeypatch):
    monkeypatch.setattr(checkout, "MOST_BYTES", 10)
    with pytest.raises(UserError, match="shop holds over"):
        copies_of(rig.home / "shop", tmp_path)


@pytest.mark.parametrize(
    ("folder", "arguments", "words"),
    [
        ("shop", ["tidy"], "--against"),
        ("shop", ["tidy", "--against", "nowhere"], "nowhere is neither"),
        ("shop", ["other"], "found no skill other"),
        ("shop", ["tidy", "--subagent-model", "haiku", "--", "--resume", "x"], "leave out --resume"),
        ("shop", ["tidy", "--subagent-model", "haiku"], "add --yes"),
        (".", ["tidy"], "Run this in a project"),
    ],
)
def test_it_exits_2_before_it_spends(rig, sh, folder, arguments, words):
    sh("mkdir bin; printf '#!/bin/sh\\ntouch ~/ran' > bin/claude; chmod +x bin/claude")
    environment = rig.environment | {"PATH": f"{rig.home}/bin:/usr/bin:/bin"}
    command = [PROGRAM, "try", *arguments]
    run = subprocess.run(
        command, cwd=rig.home / folder, env=environment, input="", capture_output=True, text=True, check=False
    )
    assert (run.returncode, words in run.stderr, (rig.home / "ran").exists()) == (2, True, False), run.stderr
