"""Each finding has its saving, and is silent where the edit would not pay."""

from pathlib import Path

import pytest

from rig import line
from submetrics_made_up.session import usage

SONNET_4 = "claude-sonnet-4-6"  # $3 input, $15 output, $0.30 read, $3.75 write and $6 for an hour


def savings(rig, *arguments):
    return {each["finding"]: each["saving_usd"] for each in rig.json("why", *arguments)["advice"]}


def written(agent_id, cause, tokens, **fields):
    """$1 of output, and $5 for each million tokens that the cause wrote."""
    causes = {"opus 0": {"output": [0, 0, 0, 0, 50_000], cause: [0, tokens]}}
    return line(agent_id, used={"cache_write_tokens": tokens}, causes=causes, **fields)


def test_a_small_saving_is_not_shown(rig):
    rig.write(written("a", "tool:Read", 22_000))  # the saving is 4.95% of the cost
    assert savings(rig) == {}
    assert "Nothing stands out." in rig.run("why").stdout
    rig.write(written("a", "tool:Read", 23_000))
    assert savings(rig) == pytest.approx({"heavy tool": 0.0575})


def test_only_many_short_calls_have_a_large_opening(rig):
    for count, requests, wanted in ((5, 6, {"large opening": 2.5}), (4, 6, {}), (5, 7, {})):
        rig.write(*(written(f"a{n}", "opening", 200_000, subagent_type="t", requests=requests) for n in range(count)))
        assert savings(rig) == pytest.approx(wanted)


@pytest.mark.parametrize(("tokens", "wanted"), [(130_000, {}), (140_000, {"large opening": 1.75})], ids=["39%", "41%"])
def test_an_opening_is_large_from_two_fifths_of_the_cost(rig, tokens, wanted):
    rig.write(*(written(f"a{n}", "opening", tokens, subagent_type="t", requests=6) for n in range(5)))
    assert savings(rig) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [({}, {"inherited model": 0.5}), ({"subagent_type": "fork"}, {}), ({"model_inherited": None}, {})],
    ids=["inherited", "a fork, which cannot change its model", "named"],
)
def test_an_inherited_model_saves_the_difference_to_the_next_cheaper_one(rig, fields, wanted):
    rig.write(line(**{"model_inherited": True, **fields}))
    assert savings(rig) == pytest.approx(wanted)


def test_wasted_work_names_calls_that_never_completed(rig):
    resumed = line("resumed", status="completed"), line("resumed", part=2, status="interrupted")
    teammate = written("teammate", "tool:SendMessage", 100, status="interrupted")
    rig.write(line("fine", status="completed"), line("broken", status="failed"), teammate, *resumed)
    [finding] = rig.json("why")["advice"]
    assert (finding["finding"], finding["saving_usd"]) == ("wasted work", pytest.approx(1))
    assert "broken" in finding["evidence"]


@pytest.mark.parametrize(
    ("pause_s", "last_write", "wanted"),
    [(301, 0, 0.345 - 0.225), (3599, 0, 0.345 - 0.225), (600, 100_000, None), (3601, 0, None), (299, 0, None)],
    ids=["pays", "still pays", "other writes cost more", "an hour is too short", "no pause"],
)
def test_the_long_cache_is_advised_only_where_it_pays(rig, pause_s, last_write, wanted):
    agent = rig.session().start("a", "work", SONNET_4)
    agent.work([usage(0, 0, 0, 100_000)])
    rig.fire(agent.finish(usage(0, 0, 0, 100_000 + last_write), seconds=pause_s))
    assert savings(rig).get("expired cache") == pytest.approx(wanted)


@pytest.mark.parametrize(("read", "saving"), [(3_400_000, 0.68 - 0.1 - 0.04), (3_200_000, None)], ids=["40.5%", "39%"])
def test_a_fork_is_advised_net_of_its_opening(rig, read, saving):
    causes = {"opus 0": {"output": [0, 0, 0, 0, 50_000], "earlier": [read]}}
    main = {"kind": "main", "model_id": "claude-opus-5-6"}
    first = line("m1", skill=None, ts="2026-02-07T11:00:00Z", start_context_tokens=20_000, **main)
    run = line("m2", used={"cache_read_tokens": read}, causes=causes, requests=11, **main)
    rig.write()
    rig.write(first | main, run | main, log=Path(rig.places.main.log))
    assert savings(rig, "review").get("long conversation") == pytest.approx(saving)


def test_there_are_three_findings_at_most_and_the_largest_is_first(rig):
    short = {"subagent_type": "t", "requests": 1, "model_inherited": True}
    rig.write(
        *(written(f"a{n}", "opening", 200_000, **short) for n in range(5)),
        written("b", "tool:Read", 600_000, status="failed"),
    )
    assert list(savings(rig)) == ["inherited model", "wasted work", "large opening"]
    assert "do not add them" in rig.run("why").stdout


@pytest.mark.parametrize(
    ("models", "used"),
    [
        pytest.param((SONNET_4, "claude-sonnet-4-5"), usage(0, 0, 0, 100_000), id="another model"),
        pytest.param((SONNET_4, SONNET_4), usage(100_000, 0, 0, 0), id="no cache"),
        pytest.param(("mine", "mine"), usage(0, 0, 0, 100_000), id="no rate for an hour"),
    ],
)
def test_the_long_cache_is_not_advised_where_it_may_not_help(rig, models, used):
    rig.configure("[prices.mine]\ninput = 3\noutput = 15\ncache_read = 0.3\ncache_write = 3.75\n")
    agent = rig.session().start("a", "work", models[0])
    agent.work([used])
    agent.model = models[1]
    rig.fire(agent.finish(used, seconds=600))
    report = rig.json("why")
    assert ("cache_miss" in [row["cause"] for row in report["rows"]], report["advice"]) == (True, [])
