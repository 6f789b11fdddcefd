"""Rates, and the config that adds to them. tests/real_claude/test_prices.py checks them against Claude Code."""

from datetime import UTC, datetime

import pytest

from rig import line, picked
from submetrics_ledger import config
from submetrics_ledger.cost import Cost
from submetrics_ledger.lines import Usage
from submetrics_ledger.prices import Prices
from submetrics_made_up.session import usage


def million_output(model, day="2026-12-01", **tariff):
    when = datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()
    dollars, covered, _ = Prices(config.load()).of([Usage(model, output_tokens=10**6, **tariff)], when)
    return round(dollars, 6) if covered else None


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        ("claude-opus-5-6", 20),
        ("claude-opus-5-6[1m]", 20),
        ("claude-opus-5-6-20261101", 20),
        ("claude-opus-5-6@20261101", 20),
        ("anthropic/claude-opus-5-6", 20),
        ("global.anthropic.claude-opus-5-6", 20),
        ("us.anthropic.claude-opus-5-6", 22),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 16.5),
        ("us.anthropic.claude-opus-5-6-20261101-v1:0", 22),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-6-v1", 22),
        ("anthropic/claude-opus-5.6", 20),
        ("anthropic/claude-opus-4.6-fast", 150),
        ("anthropic/claude-opus-4.6:batch", 12.5),
        ("claude-mythos-5", 50),
        ("claude-3-5-haiku-20241022", 4),
        ("claude-3-5-sonnet-v2@20241022", 15),
        ("claude-sonnet-4-20250514", 15),
        ("claude-opus-4-6-turbo", None),
        ("claude-opus-4-6[turbo]", None),
        ("us.anthropic.claude-sonnet-4-6-turbo", None),
        ("claude-sonnet-4-60", None),
        ("claude-opus-5-7", None),
        ("claude-opus-5-60", None),
        ("glm-5", None),
        (None, None),
    ],
)
def test_model_ids_of_every_cloud(model, dollars):
    assert million_output(model) == dollars


def test_a_call_is_priced_at_the_rates_of_its_day():
    assert [million_output("claude-opus-4-6", day, prompt_over=200_000) for day in ("2026-03-12", "2026-03-13")] == [
        37.5,
        25,
    ]


def test_fast_mode_without_a_rate_is_unpriced_not_standard():
    assert million_output("claude-haiku-5-5", speed="fast") is None


def test_the_config_adds_and_overrides(rig):
    rig.configure(
        b'\xef\xbb\xbf[prices.glm-5]\r\noutput = 3\r\n[prices.mine]\r\nlike = "claude-opus-5-6"\r\n'
        b"[prices.claude-opus-5-6]\r\noutput = 7"
    )
    assert [million_output(model) for model in ("glm-5", "mine", "claude-opus-5-6[1m]")] == [3, 7, 7]
    assert million_output("claude-opus-5-6", speed="fast", region="us") == 15.4


def test_a_short_name_covers_its_models_and_yields_to_an_id(rig):
    rig.configure("[prices.Sonnet]\noutput = 2\n[prices.claude-sonnet-4-6]\noutput = 3")
    assert list(map(million_output, ("claude-sonnet-5-6", "claude-sonnet-4-6", "claude-opus-5-6"))) == [2, 3, 20]


@pytest.mark.parametrize(
    "key", ["claude-opus-56", "claude-opsu-5-6", "claude-opus-5-6-", "claude-opus-5.6", "claude-opus-5-6-latest"]
)
def test_every_report_names_the_nearest_model_to_a_key_that_matches_none(rig, key):
    rig.write(line(), line("b", model_id="glm-5"))
    rig.configure(f"[prices.'{key}']\noutput = 2\n[prices.glm-5]\noutput = 1\n[prices.haiku]\noutput = 1")
    for command in ("summary", "log --format csv", "why", "html"):
        [warning] = rig.run(*command.split()).stderr.splitlines()
        assert (key in warning, warning.endswith("The nearest is claude-opus-5-6.")) == (True, True)
    assert [each["status"] for each in rig.json("doctor", code=1)["findings"] if each["check"] == "config"] == [
        "problem"
    ]


def test_an_unknown_model_is_unpriced_and_the_report_says_what_to_do(rig):
    rig.write(line("a"), line("b", 700, "glm-5", skill="new"))
    report = rig.json("summary")
    assert [picked(row, "key", "cost_usd", "unpriced_tokens") for row in report["rows"]] == [
        ("review", 1, 0),
        ("new", None, 700),
    ]
    said = " ".join(rig.run().stdout.split())
    assert all(
        words in said for words in ("$1.00+", "new 1 unpriced", "700 unpriced tokens of glm-5", '[prices."MODEL"]')
    )
    assert "$0.00" not in said


def test_a_kind_without_a_rate_is_unpriced(rig):
    rig.configure("[prices.glm-5]\noutput = 20")
    rig.write(line(model_id="glm-5", used={"cache_read_tokens": 9}))
    assert picked(rig.json("summary")["total"], "cost_usd", "unpriced_tokens") == (pytest.approx(1), 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[prices", "Expected ']'"),
        ("[prices.m]\noutptu = 1", "outptu"),
        ('[prices.m]\noutput = "1"', "got `str`"),
        ("[prices.m]\noutput = -1", ">= 0"),
        ("[prices.m]\noutput = nan", "output"),
        ("[prices]".encode("utf-16"), "utf-8"),
    ],
)
def test_a_mistake_in_the_config_is_named(rig, text, cause):
    rig.configure(text)
    said = rig.run(code=1).stderr
    assert "config.toml" in said
    assert cause in said


@pytest.mark.parametrize("key", ["glm-5", "glm-5[1m]"])
def test_a_rate_applies_with_or_without_the_context_suffix(rig, key):
    rig.configure(f'[prices."{key}"]\noutput = 3')
    assert million_output("glm-5[1m]") == 3


def test_a_call_on_a_free_and_an_unpriced_model_has_one_cost_everywhere(rig):
    rig.configure("[prices.free]\noutput = 0")
    both = line(model_id="free", total_tokens=50_007)
    both["usage"].append({"model": "glm-5", "output_tokens": 7})
    rig.write(both)
    report = rig.json("log")
    assert [picked(each, "cost_usd", "unpriced_tokens") for each in (*report["rows"], report["total"])] == [
        (None, 7)
    ] * 2


@pytest.mark.parametrize(
    ("cost", "usd", "text"),
    [
        (Cost(), 0, "$0.00"),
        (Cost(1.2) + Cost(unpriced_tokens=5), 1.2, "$1.20+"),
        (Cost(0.012) + Cost(inexact_calls=1, uncounted_calls=1), 0.012, "$0.012*"),
        (Cost(1.2, 5) - Cost(1.2), None, "unpriced"),
        (Cost(1.2, 5) - Cost(unpriced_tokens=5), 1.2, "$1.20"),
        (Cost(inexact_calls=1, uncounted_calls=1), None, "unknown"),
    ],
)
def test_a_cost_is_null_or_marked_by_what_it_holds(cost, usd, text):
    assert (cost.usd, str(cost)) == (usd, text)


def iteration(kind, fresh, output, **fields):
    return {"type": kind, **usage(fresh, output, 0, 0), **fields}


OPUS, HAIKU = {"model": "claude-opus-5-6"}, "claude-haiku-5-5"
REQUESTS = {
    "each iteration has its own tier": (
        120_000,
        [iteration("message", 59_000, 400), iteration("message", 61_000, 600)],
        0.0125,
        61_600,
    ),
    "a compaction is extra": (
        1000,
        [iteration("compaction", 200_000, 2000), iteration("message", 1000, 1000)],
        0.1056,
        2000,
    ),
    "an attempt with output is billed": (
        1000,
        [iteration("message", 1000, 50, **OPUS), iteration("fallback_message", 1000, 1000)],
        0.0056,
        2000,
    ),
    "one without is not": (
        1000,
        [iteration("message", 1000, 0, **OPUS), iteration("fallback_message", 1000, 1000)],
        0.0006,
        2000,
    ),
}


@pytest.mark.parametrize("case", REQUESTS)
def test_a_request_of_several_iterations(rig, case):
    fresh, iterations, dollars, context = REQUESTS[case]
    rig.fire(rig.session().start("a", "x", HAIKU).finish(usage(fresh, 1000, 0, 0, iterations=iterations)))
    assert picked(rig.lines()[0], "context_tokens", "requests", "model") == (context, 1, "haiku")
    assert rig.json()["total"]["cost_usd"] == pytest.approx(dollars)


@pytest.mark.parametrize(("output", "dollars"), [(0, 0), (100, 0.006)])
def test_a_refusal_is_billed_only_after_some_output(rig, output, dollars):
    agent = rig.session().start("a", "x", **OPUS)
    agent.respond(usage(1000, output, 0, 0), "refusal")
    rig.fire(agent.stop_event())
    assert picked(rig.json()["total"], "cost_usd", "inexact_calls") == (pytest.approx(dollars), 0)


@pytest.mark.parametrize(
    ("requested", "dollars"),
    [
        ("us.anthropic.claude-sonnet-4-6", 0.33),
        ("claude-sonnet-4-6[1m]", 0.3),
        ("us.anthropic.claude-opus-5-6", 0.33),
        ("prod-claude-sonnet-4-6", 0.3),
        ("anthropic/claude-sonnet-4.6:batch", 0.15),
        ("alias", 0.3),
    ],
)
def test_a_clouds_id_sets_the_price_of_the_model_that_it_names(rig, requested, dollars):
    rig.fire(
        rig.session().start("a", "x", "claude-sonnet-4-6").finish(usage(100_000, 0, 0, 0), requestedModel=requested)
    )
    assert rig.json()["total"]["cost_usd"] == pytest.approx(dollars)


@pytest.mark.parametrize("tool", ["WebSearch", "WebFetch"])
def test_a_tool_that_makes_requests_of_its_own_makes_a_lower_bound(rig, tool):
    agent = rig.session().start("a", "x")
    agent.work([usage()], tool={"name": tool})
    rig.fire(agent.finish(usage()))
    assert rig.lines()[0]["accuracy"] == "lower_bound"
