"""The real Claude Code under a budget."""

import json

import pytest

from rig import wait_until
from submetrics_client import connection

from .fake_api import Step
from .scenarios import WORKFLOW, Scenario, agent, resume_as, skill, waited, work

DEAR = {"output_tokens": 100_000}  # over $2 on Opus


def actors(claude):
    return {bill.actor for bill in claude.bills} - {"main", None}


def once_spent(rig, *tools):
    """A step of the main conversation that waits until the daemon has seen the dear request."""

    def spent():
        return any(
            (each["cost_usd"] or 0) > 2 for each in connection.ask(rig.places.log, {"op": "top"}, 10)["sessions"]
        )

    return lambda request: wait_until(spent) and (tools[0](request) if callable(tools[0]) else Step(list(tools)))


@pytest.mark.parametrize(("limit", "started"), [(1, {"a"}), (100, {"a", "b"})])
def test_a_second_subagent_depends_on_what_the_first_has_spent_as_it_runs(claude, rig, limit, started):
    def hold_on(request):
        wait_until(lambda: sum(bill.actor == "main" for bill in claude.bills) > 2)  # the second has had its verdict
        return Step()

    rig.budget(session_usd=limit, action="block")
    main = [Step([agent("first", "a")]), once_spent(rig, agent("second", "b"))]
    with rig.daemon():
        claude.play(Scenario({"main": main, "a": [*work(1, usage=DEAR), hold_on]}, []))
    assert actors(claude) == started
    assert ("the limit is $1.00" in json.dumps(claude.requests)) == (limit == 1)
    assert len(rig.lines()) == len(started)


def test_a_fan_out_in_one_response_is_cut_at_the_limit(claude, rig):
    rig.budget(session_calls=5, action="block")
    with rig.daemon():
        result = claude.play(Scenario({"main": [Step([agent(f"job {n}", f"a{n}") for n in range(12)])]}, []))
    assert len(actors(claude)) == len(rig.lines()) == 5
    assert not result["is_error"]


def test_a_subagents_own_calls_count_too(claude, rig):
    rig.budget(session_calls=2, action="block")
    script = {"main": [Step([waited("parent", "a")])], "a": [Step([waited("one", "b")]), Step([waited("two", "c")])]}
    with rig.daemon():
        claude.play(Scenario(script, []))
    assert actors(claude) == {"a", "b"}


WAYS = {
    "workflow": ("Workflow", {"script": WORKFLOW.replace("<<a>>", "<<b>>")}),
    "forked skill": ("Skill", {"skill": "audit"}),
    "forked command": ("Skill", {"skill": "check"}),
    "resume": resume_as("b"),
}


@pytest.mark.parametrize("limit", [1, 100])
@pytest.mark.parametrize("way", WAYS)
def test_the_other_ways_to_start_a_subagent_pass_through_the_check(claude, rig, way, limit):
    rig.budget(session_usd=limit, action="block")
    files = skill("audit", "<<b>> Audit.", "context: fork\n")
    files |= {".claude/commands/check.md": "---\ndescription: c\ncontext: fork\n---\n<<b>> Check.\n"}
    script = {"main": [Step([waited("first", "a")]), once_spent(rig, WAYS[way])], "a": work(1, usage=DEAR)}
    with rig.daemon():
        claude.play(Scenario(script, [], files=files))
    assert ("b" in actors(claude)) == (limit == 100)


def test_a_warning_reaches_the_user_once_and_stops_nothing(claude, rig):
    rig.budget(session_calls=1)
    scenario = Scenario({"main": [Step([waited(name, name)]) for name in "abc"]}, [])
    with rig.daemon(), claude.playing(scenario, scenario.prompt, "--output-format", "stream-json", "--verbose") as run:
        output = run.communicate(timeout=120)[0]
    assert actors(claude) == set("abc")
    assert sum("submetrics budget" in line for line in output.splitlines()) == 1


def test_top_shows_a_resumed_subagent_as_running(claude, rig):
    seen = []

    def look(request):
        def second_request():
            [session] = connection.ask(rig.places.log, {"op": "top"}, 10)["sessions"]
            return [each["status"] for each in session["subagents"] if each["requests"] == 2]

        seen.extend(wait_until(second_request))
        return Step()

    with rig.daemon():
        claude.play(Scenario({"main": [Step([waited("x", "a")]), resume_as("b")], "b": [*work(1), look]}, []))
    assert seen == ["running"]
