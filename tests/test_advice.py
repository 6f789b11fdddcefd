"""Each finding has its saving, and is silent where the edit would not pay or has been made."""

import json
from pathlib import Path

import pytest

from rig import NOON, line, picked
from submetrics_made_up.session import append_rows, usage

SONNET_4 = "claude-sonnet-4-6"  # $3 input, $15 output, $0.30 read, $3.75 write and $6 for an hour
LAST_WEEK = "2026-02-01T12:00:00Z"


def findings(rig, name, *arguments):
    return [each for each in rig.json("why", *arguments)["advice"] if each["finding"] == name]


def savings(rig, name, *arguments):
    return [each["saving_usd"] for each in findings(rig, name, *arguments)]


def written(agent_id, cause, tokens, what_if=None, **fields):
    """$1 of output, and $5 for each million tokens that the cause wrote."""
    causes = {"opus 0": {"output": [0, 0, 0, 0, 50_000], cause: [0, tokens]}}
    return line(
        agent_id, used={"cache_write_tokens": tokens}, causes=causes, what_if={"opus 0": what_if or {}}, **fields
    )


def settle_on(rig, settings):
    (rig.claude_folder / "settings.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(("tokens", "wanted"), [(7900, []), (8100, [0.0405])], ids=["1.98%", "2.03%"])
def test_a_small_saving_is_not_shown(rig, tokens, wanted):
    rig.write(written("a", "tool:Read", 200_000, {"beyond:Read": [0, tokens]}))
    assert savings(rig, "heavy tool") == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("fields", "saving", "words"),
    [
        ({}, 0.5, "`submetrics try review --subagent-model sonnet`"),
        ({"skill": None, "subagent_type": "Explore"}, 0.5, '"sonnet", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"'),
        ({"kind": "main"}, 0.5, '`"model": "sonnet"`'),
        ({"model_id": "claude-opus-4-6"}, 0.5, "--subagent-model claude-sonnet-4-6"),
        ({"model_id": SONNET_4}, 0.5, "--subagent-model claude-haiku-4-5"),
    ],
)
def test_a_cheaper_model_is_named_with_the_price_of_the_same_tokens(rig, fields, saving, words):
    rig.write(line(**fields))
    [finding] = findings(rig, "cheaper model")
    assert picked(finding, "saving_usd", "basis") == (pytest.approx(saving), "same tokens")
    assert finding["share"] == pytest.approx(saving / rig.json()["total"]["cost_usd"])
    assert words in finding["edit"]


def test_no_cheaper_model_is_advised_where_it_cannot_be_had_or_is_in_use(rig):
    haiku = "claude-haiku-5-5"
    rig.write(line("a", subagent_type="fork"), line("b", skill="x", ts=LAST_WEEK), line("c", skill="x", model_id=haiku))
    assert findings(rig, "cheaper model") == []
    rig.write(line(kind="main"))
    for settings in ({"model": "sonnet"}, {"env": {"ANTHROPIC_MODEL": "sonnet"}}):
        settle_on(rig, settings)
        assert findings(rig, "cheaper model") == []


@pytest.mark.parametrize("field", ["skill_version", "skill_setup"])
def test_a_skill_is_advised_on_its_current_version(rig, field):
    old = line("old", 500_000, ts="2026-02-07T11:00:00Z", **{field: "old"})
    rig.write(old, line("new", **{field: "new"}), line("tried", 500_000, experiment="x", ts="2026-02-07T13:00:00Z"))
    assert [picked(each, "saving_usd", "share") for each in findings(rig, "cheaper model", "review")] == [(0.5, 0.5)]
    assert savings(rig, "cheaper model") == [0.5]
    assert "current version, which cost $1.00" in " ".join(rig.run("why", "review").stdout.split())


def test_an_mcp_server_that_was_never_used_is_a_large_opening(rig):
    rig.write(
        written("a", "opening:mcp:db", 200_000, {"opening": [0, 1000]}), written("b", "earlier:opening:mcp:db", 100_000)
    )
    [finding] = findings(rig, "large opening")
    assert picked(finding, "saving_usd", "basis") == (pytest.approx(1.5), "exact")
    assert "Each 1,000 tokens of the opening cost $0.0050." in finding["evidence"]
    rig.write(written("a", "opening:mcp:db", 200_000), written("b", "tool:mcp__db__query", 10))
    assert findings(rig, "large opening") == []


def test_a_server_that_other_work_uses_is_not_to_be_removed(rig):
    rig.write(written("a", "opening:mcp:db", 200_000), written("b", "tool:mcp__db__query", 10, skill="other"))
    assert findings(rig, "large opening", "review") == []


@pytest.mark.parametrize(("bare", "basis"), [([], "exact"), (["acme:cut"], "at most")], ids=["room left", "full"])
def test_only_unused_skills_that_a_setting_can_hide_count_as_a_saving(rig, bare, basis):
    names = ["unused", "loaded", "acme:x"]
    entries = [*(f"- {name}: {'word ' * 2000}" for name in names), *(f"- {name}" for name in bare)]
    listing = {"type": "skill_listing", "content": "\n".join(entries), "names": names + bare}
    agent = rig.session().start("a", "work", SONNET_4)
    append_rows(agent.path, {"type": "attachment", "attachment": listing, "rendered": entries, "renderedRole": "user"})
    agent.work([usage(0, 0, 0, 7500)], tool={"name": "Skill", "input": {"skill": "loaded"}})
    rig.fire(agent.finish(usage(0, 0, 7500, 10)))
    [finding] = findings(rig, "large opening")
    assert picked(finding, "saving_usd", "basis") == (pytest.approx(2500 * 4.05e-6, rel=0.02), basis)
    assert '{"unused": "off"}' in finding["edit"]


@pytest.mark.parametrize(
    ("tool", "size", "beyond", "setting"),
    [
        ("Read", 100, 15_000, {"env": {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": "5000"}}),
        ("mcp__db__query", 100, 19_700, {"env": {"MAX_MCP_OUTPUT_TOKENS": "4000"}}),
        ("Bash", 40_000, 19_000, {"bashOutputMaxChars": 10_000}),
        ("Bash", 9000, 0, {}),
        ("Grep", 40_000, 0, {}),
    ],
)
def test_a_heavy_tool_saves_at_most_what_a_limit_that_can_be_set_would_cut(rig, tool, size, beyond, setting):
    agent = rig.session().start("a", "work", SONNET_4)
    agent.work([usage(0, 0, 0, 1000)], result="x" * size, tool={"name": tool})
    agent.work([usage(0, 0, 1000, 20_000)])
    rig.fire(agent.finish(usage(0, 0, 21_000, 0)))
    assert savings(rig, "heavy tool") == pytest.approx([beyond * 4.05e-6] * bool(beyond), rel=0.01)
    settle_on(rig, setting)
    assert savings(rig, "heavy tool") == []


@pytest.mark.parametrize(("pause_s", "wanted"), [(3700, [0.375 + 0.03]), (3500, [])])
def test_an_idle_conversation_costs_what_it_carries_beyond_its_opening(rig, pause_s, wanted):
    main = rig.session(now=NOON).main(SONNET_4)
    main.ask("p1")
    main.work([usage(0, 0, 0, 10_000)])
    main.finish(usage(0, 0, 10_000, 100_000))
    main.now += pause_s
    main.ask("p2")
    main.work([usage(0, 0, 0, 110_000)])
    main.finish(usage(0, 0, 110_000, 0))
    rig.run("backfill")
    assert savings(rig, "idle conversation") == pytest.approx(wanted)


def test_wasted_work_names_calls_that_never_completed(rig):
    resumed = line("resumed", status="completed"), line("resumed", part=2, status="interrupted")
    teammate = written("teammate", "tool:SendMessage", 100, status="interrupted")
    rig.write(line("fine", status="completed"), line("broken", status="failed"), teammate, *resumed)
    [finding] = findings(rig, "wasted work")
    assert (finding["saving_usd"], "broken" in finding["evidence"]) == (pytest.approx(1), True)


@pytest.mark.parametrize(
    ("pause_s", "last_write", "wanted"),
    [(301, 0, [0.345 - 0.225]), (3599, 0, [0.345 - 0.225]), (600, 100_000, []), (3601, 0, []), (299, 0, [])],
    ids=["pays", "still pays", "other writes cost more", "an hour is too short", "no pause"],
)
def test_the_long_cache_is_advised_only_where_it_pays(rig, pause_s, last_write, wanted):
    agent = rig.session(now=NOON).start("a", "work", SONNET_4)
    agent.work([usage(0, 0, 0, 100_000)])
    rig.fire(agent.finish(usage(0, 0, 0, 100_000 + last_write), seconds=pause_s))
    assert savings(rig, "expired cache") == pytest.approx(wanted)
    settle_on(rig, {"subagentPromptCacheTtl": "1h"})
    assert savings(rig, "expired cache") == []


@pytest.mark.parametrize(("pause_s", "wanted"), [(10, 0.225), (600, 0.225 - 0.0345)])
def test_the_short_cache_is_advised_net_of_the_misses_that_it_would_add(rig, pause_s, wanted):
    def for_an_hour(read, tokens):
        return usage(0, 0, read, tokens, cache_creation={"ephemeral_1h_input_tokens": tokens})

    main = rig.session(now=NOON).main(SONNET_4)
    main.ask("p1")
    main.work([for_an_hour(0, 10_000)])
    main.finish(for_an_hour(10_000, 90_000), pause_s)
    rig.run("backfill")
    [finding] = findings(rig, "expired cache")
    assert (finding["saving_usd"], '"promptCacheTtl": "5m"' in finding["edit"]) == (pytest.approx(wanted), True)


@pytest.mark.parametrize(("read", "saving"), [(3_400_000, [0.68 - 0.1 - 0.04]), (3_200_000, [])], ids=["40.5%", "39%"])
def test_a_fork_is_advised_net_of_its_opening(rig, read, saving):
    causes = {"opus 0": {"output": [0, 0, 0, 0, 50_000], "earlier:tool:Read": [read]}}
    main = {"kind": "main", "model_id": "claude-opus-5-6"}
    first = line("m1", skill=None, ts="2026-02-07T11:00:00Z", start_context_tokens=20_000, **main)
    run = line("m2", used={"cache_read_tokens": read}, causes=causes, requests=11, **main)
    rig.write()
    rig.write(first | main, run | main, log=Path(rig.places.main.log))
    assert savings(rig, "long conversation", "review") == pytest.approx(saving)


def test_there_are_five_findings_at_most_and_no_kind_crowds_out_another(rig):
    rig.write(*(line(f"a{n}", 50_000 + n, skill=f"s{n}") for n in range(6)), line("b", 10_000, status="failed"))
    assert [each["finding"] for each in rig.json("why")["advice"]] == ["cheaper model"] * 4 + ["wasted work"]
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
    agent = rig.session(now=NOON).start("a", "work", models[0])
    agent.work([used])
    agent.model = models[1]
    rig.fire(agent.finish(used, seconds=600))
    assert "cache_miss" in [row["cause"] for row in rig.json("why")["rows"]]
    assert findings(rig, "expired cache") == []
