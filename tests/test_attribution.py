"""Which skill, run and project a call belongs to."""

import subprocess

from rig import need, picked
from submetrics_collector.repository import project_of
from submetrics_made_up.session import append_rows, usage


def notify(session, task, prompt):
    message = {"role": "user", "content": f"<task-notification>\n<task-id>{task}</task-id>"}
    append_rows(
        session.path, {"type": "user", "promptId": prompt, "origin": {"kind": "task-notification"}, "message": message}
    )
    session.prompt = prompt


def test_the_nearest_tag_wins_over_the_active_skill(rig):
    session = rig.session()
    session.start("top", "[outer] a")
    session.start("middle", "[inner] b", parentAgentId="top")
    session.start("low", "c", parentAgentId="middle")
    session.prompt = "a-later-prompt"
    rig.fire(session.start("leaf", "d", parentAgentId="low").finish(usage(), attributionSkill="other"))
    assert picked(rig.lines()[0], "skill", "attributed_skill", "attributed_by", "prompt_id") == (
        None,
        "inner",
        "parent",
        "prompt-1",
    )


def test_a_tag_takes_the_full_name_of_the_active_skill(rig):
    rig.fire(rig.session().start("a", "[review] it").finish(usage(), attributionSkill="acme:review"))
    assert picked(rig.lines()[0], "skill", "attributed_skill", "attributed_by") == ("review", "acme:review", "tag")


def test_notifications_continue_a_run_and_a_new_prompt_does_not(rig):
    session = rig.session()
    rig.fire(session.start("a", "first").finish(usage(), attributionSkill="deploy"))
    for earlier, later in ("ab", "bc"):
        notify(session, earlier, f"after-{earlier}")
        append_rows(session.path, {"type": "padding", "text": "x" * 200_000})  # enough to be cached
        rig.fire(session.start(later, "next").finish(usage()))
    session.prompt = "prompt-2"
    rig.fire(session.start("d", "unrelated").finish(usage()))
    assert [picked(line, "prompt_id", "attributed_skill") for line in rig.lines()] == [("prompt-1", "deploy")] * 3 + [
        ("prompt-2", None)
    ]


def test_a_loop_of_parents_ends(rig):
    session = rig.session()
    session.start("b", "[x] b", parentAgentId="a")
    rig.fire(session.start("a", "a", parentAgentId="b").finish(usage()))
    assert rig.lines()[0]["attributed_skill"] == "x"


def test_a_linked_worktree_folds_into_its_repository(rig):
    need("git")
    script = (
        "git init -q repo && cd repo && git -c user.name=t -c user.email=t@example.com commit -qm start --allow-empty"
    )
    subprocess.run(
        f"{script} && git worktree add -q ../linked", shell=True, cwd=rig.home, env=rig.environment, check=True
    )
    projects = [project_of(f"{rig.home}/{each}", str(rig.home)) for each in ("linked/src", "repo/deep/er", "elsewhere")]
    assert projects == [f"{rig.home}/{each}" for each in ("repo", "repo", "elsewhere")]


def test_a_skill_loaded_after_a_launch_outlives_its_notification(rig):
    session = rig.session()
    session.start("a", "first")
    launched = {"message": {"content": [{"type": "tool_result"}]}, "toolUseResult": {"agentId": "a"}}
    append_rows(session.path, {"type": "user", "promptId": session.prompt}, {"type": "user", **launched})
    append_rows(session.path, session.main().row("assistant", {}, attributionSkill="deploy"))
    notify(session, "a", "after-a")
    rig.fire(session.start("b", "second").finish(usage()))
    assert picked(rig.lines()[0], "prompt_id", "attributed_skill") == ("prompt-1", "deploy")


def test_a_worktree_anywhere_gives_way_to_the_folder_of_the_dispatch(rig):
    session = rig.session(cwd="/elsewhere/tree")
    agent = session.start("a", "x", worktreePath=session.cwd)
    use = {"type": "tool_use", "name": "Agent", "id": "toolu_a"}
    append_rows(session.path, session.main().row("assistant", {"content": [use]}, cwd="/repo/sub"))
    rig.fire(agent.finish(usage()))
    assert rig.lines()[0]["cwd"] == "/repo/sub"
