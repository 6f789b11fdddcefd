"""`submetrics statusline`."""

import json
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from rig import PROGRAM, costing, line, wait_until
from submetrics_collector import cache
from submetrics_collector.clock import stamp
from submetrics_made_up.session import usage

OPUS = "claude-opus-5-6"


def status_line(rig, session, **status):
    data = session if isinstance(session, bytes) else json.dumps(session.event("Status", **status)).encode()
    run = subprocess.run([PROGRAM, "statusline"], input=data, env=rig.environment, capture_output=True, check=True)
    assert (run.stderr, run.stdout.count(b"\n")) == (b"", 1)
    return run.stdout.decode().strip()


@pytest.fixture
def session(rig):
    """A review that has spent $1 in the main conversation and $3 in a subagent that still runs."""
    session = rig.opened()
    main = session.main()
    main.ask("now")
    main.work([costing(1)], attributionSkill="review")
    session.agent = session.start("a", "[review] read", OPUS)
    rig.spend(session.agent, 3)
    return session


def shows(rig, session, words, **status):
    """A busy machine may not have the rates ready for the first line."""
    wait_until(lambda: status_line(rig, session, **status) == words, 15)
    return True


def test_it_shows_the_session_the_run_and_the_budget_without_a_daemon(rig, session):
    earlier = stamp(time.time() - 600)
    rig.write(*(line(f"a{n}", round(n * 50_000), session=f"s{n}", ts=earlier) for n in (1, 1.5, 3.5)))
    assert shows(rig, session, "$4.00 (subagents $3.00, 75%) · review $4.00 (usually $2.00)")
    rig.spend(session.agent, 1)
    rig.budget(session_usd=10)
    start = "$8.00 (subagents $4.00, 50%) · review $5.00 (usually $2.00)"
    assert shows(rig, session, f"{start} · $5.00 left of $10.00 · budget off: no daemon", cost={"total_cost_usd": 8})


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('session_usd = 10\nscope = "subagents"', "$7.00 left of $10.00"),
        ("session_usd = 10\nday_usd = 5", "$1.00 left of $5.00 today"),
        ("[budget.skills.review]\nrun_usd = 2", "$2.00 over the limit of $2.00 for this run"),
        ("session_calls = 4", "1 of 4 calls"),
    ],
)
def test_it_shows_the_limit_that_has_least_left(rig, session, config, words):
    rig.configure(f"[budget]\n{config}")
    with rig.daemon():
        assert shows(rig, session, f"$4.00 (subagents $3.00, 75%) · review $4.00 · {words}")


def test_a_skill_that_begins_within_a_stretch_costs_what_came_after(rig):
    (main := rig.opened().main()).ask("now")
    main.work([costing(10)], tool={"name": "Skill", "input": {"skill": "lint"}})
    rig.spend(main, 1)
    assert shows(rig, main.session, "$11.00 · lint $1.00")


def test_its_dollars_are_the_ledgers(rig):
    rig.configure(f'[prices."{OPUS}"]\noutput = 7')
    session = rig.opened()
    more = {"cache_creation": {"ephemeral_1h_input_tokens": 70_000}, "server_tool_use": {"web_search_requests": 9}}
    for name, model in enumerate((OPUS, "claude-haiku-5-5")):
        rig.fire(session.start(str(name), "x", model).finish(usage(50_000, 30_000, 900_000, 200_000, **more)))
    total = f"${rig.json('summary')['total']['cost_usd']:.2f}"
    assert shows(rig, session, f"{total} (subagents {total}, 100%)", cost={"total_cost_usd": 99})


def test_unpriced_work_is_marked_and_a_name_stays_text(rig, session):
    session.now, session.prompt = session.now + 10, "later"
    session.start("b", "[a\x1b[2J\nb] x", "glm-5").work([usage()])
    assert shows(rig, session, "$4.00+ (subagents $3.00+) · a[2Jb unpriced", cost={"total_cost_usd": 99})


def test_a_warm_up_is_no_subagent(rig, session):
    warm = session.start("warm", None, OPUS, task="Warmup")
    warm.path.with_suffix(".meta.json").unlink()
    warm.finish(costing(1))
    assert shows(rig, session, "$4.00 (subagents $3.00, 75%) · review $4.00")


def test_the_run_includes_a_skill_that_it_calls(rig, session):
    session.now += 10
    rig.spend(session.start("b", "[lint] x", OPUS), 1)
    assert shows(rig, session, "$5.00 (subagents $4.00, 80%) · review $5.00")


@pytest.mark.parametrize("given", [b"", b"[1]", b"\xff{", b'{"session_id": 5, "transcript_path": "/", "cost": "x"}'])
def test_no_input_gives_a_traceback(rig, given):
    assert status_line(rig, given).startswith(("submetrics: ", "$0.00"))


def test_a_mistake_in_the_config_is_named(rig, session):
    rig.configure("[prices")
    assert shows(rig, session, "submetrics: config.toml has a mistake. Try `submetrics doctor`")
    rig.configure("[budget]\nsesion_usd = 5")
    figures = "$4.00 (subagents $3.00, 75%) · review $4.00"
    assert shows(rig, session, f"{figures} · config.toml has a mistake. Try `submetrics doctor`")


def test_the_usual_cost_is_worked_out_though_claude_code_kills_the_status_line_and_its_children(rig, session):
    rig.write(line("before", 100_000, session="earlier", ts=stamp(time.time() - 600)))
    order = f"{rig.places.status_card}.order"

    def is_under_way():
        commands = [each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"])]
        return [Path(words[0]).name[:6].lower() for words in commands if order in words] == ["python"]

    with psutil.Popen([PROGRAM, "statusline"], stdin=subprocess.PIPE, env=rig.environment) as process:
        process.stdin.write(json.dumps(session.event("Status")).encode())
        process.stdin.close()
        wait_until(is_under_way, 15)
        for each in (*process.children(recursive=True), process):
            each.kill()
    wait_until(lambda: cache.load(rig.places.status_card).get("usual") == {"review": "$2.00"}, 15)
