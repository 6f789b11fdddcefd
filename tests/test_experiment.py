"""The order, the cap and the verdicts of `try`, with a stand-in for the runner."""

import random
from collections import Counter

import pytest

from rig import line
from submetrics_cli.experiment.plan import File, slots_for, variants_of
from submetrics_cli.experiment.schedule import ALL_VOID, AT_FIRST_RUN, AT_THE_CAP, Attempt, conduct
from submetrics_ledger.call import Call
from submetrics_ledger.ci_gate import outcome_of_all
from submetrics_ledger.config import Config
from submetrics_ledger.cost import Cost
from submetrics_ledger.experiment import Trial, judge
from submetrics_ledger.intervals import Sample, direction
from submetrics_ledger.lines import line_of
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import Run, cost_per_run

PRICES = Prices(Config())
BEFORE, AFTER, HAIKU = VARIANTS = variants_of("HEAD", {"SKILL.md": File(b"old", False)}, ["haiku"])


def trial(dollars, passed=True, task=0):
    call = Call([line_of(line(output=round(dollars * 50_000), kind="main"))], PRICES)
    return Trial(Run("review", [call], None, True, True, (), False, task), passed)


def costing(dollars):
    return Attempt(Cost(dollars), trial=trial(dollars))


def test_variants_take_turns_in_each_place_after_a_warm_up_each():
    slots = slots_for(VARIANTS, 1, None)
    assert [(slot.variant, slot.is_warm_up) for slot in slots[:3]] == [(each, True) for each in VARIANTS]
    places = Counter((slot.variant.name, number % 3) for number, slot in enumerate(slots[3:]))
    assert list(places.values()) == [2] * 9


@pytest.mark.parametrize(("tasks", "runs", "each"), [(2, None, 3), (4, 6, 2), (6, None, 2), (3, 3, 1)])
def test_every_variant_gets_each_prompt_equally_often_and_every_model_is_warm_for_it(tasks, runs, each):
    slots = slots_for(VARIANTS, tasks, runs)
    counts = Counter((slot.variant.name, slot.task) for slot in slots if not slot.is_warm_up)
    assert list(counts.values()) == [each] * 3 * tasks
    assert len({(slot.variant.subagent_model, slot.task) for slot in slots if slot.is_warm_up}) == 2 * tasks


def test_each_run_is_told_what_is_left_and_none_starts_that_cannot_finish():
    left = []
    results = conduct(slots_for([BEFORE, AFTER], 1, 6), 5.5, lambda _, usd: left.append(usd) or costing(1))
    assert (left, results.spent.usd, results.stopped) == ([5.5, 4.5, 3.5, 2.5, 1.5], 5, AT_THE_CAP)
    assert list(map(len, results.trials.values())) == [1, 2]


def test_the_cap_holds_for_a_model_that_we_cannot_price():
    results = conduct(slots_for([BEFORE, AFTER], 1, 6), 3, lambda *_: Attempt(Cost(0, 100), 1, trial(1)))
    assert (results.spent.unpriced_tokens, results.stopped) == (200, AT_THE_CAP)


@pytest.mark.parametrize(
    ("voids", "attempts", "runs", "stopped"),
    [
        ({0}, 1, [0, 0], AT_FIRST_RUN),
        ({3}, 15, [6, 6], None),
        ({3, 4}, 15, [6, 5], None),
        (set(range(3, 99)), 9, [1, 0], ALL_VOID),
    ],
)
def test_a_void_run_is_spent_and_repeated_once(voids, attempts, runs, stopped):
    outcomes = (Attempt(Cost(1), void="Down.") if number in voids else costing(1) for number in range(99))
    results = conduct(slots_for([BEFORE, AFTER], 1, 6), 100, lambda *_: next(outcomes))
    assert (results.spent.usd, list(map(len, results.trials.values())), results.stopped) == (attempts, runs, stopped)


@pytest.mark.parametrize(
    ("dollars", "passes", "verdict", "code"),
    [
        (0.1, 6, "cheaper", 0),
        (0.01, 5, "maybe worse", 3),
        (0.01, 3, "maybe worse", 3),
        (0.01, 2, "worse", 1),
        (0.01, 0, "worse", 1),
        (0.9, 5, "maybe worse", 3),
        (1.1, 6, "dearer", 0),
        (9, 5, "dearer", 1),
    ],
)
def test_quality_comes_before_cost(dollars, passes, verdict, code):
    _, after = judge({"a": [trial(1)] * 6, "b": [trial(dollars, n < passes) for n in range(6)]}, PRICES)
    assert (after.passed, after.comparison.verdict, outcome_of_all([after.comparison], 0.2)) == (passes, verdict, code)
    assert not passes or cost_per_run(after.runs).usd == pytest.approx(6 * dollars / passes)


def test_like_is_compared_with_like():
    def side(saving, rounds):
        return [trial(usd - saving + 0.001 * n, None, task) for n in range(rounds) for task, usd in enumerate((0.2, 2))]

    before, after = judge({"a": [*side(0, 3), trial(2, None, 1)], "b": side(0.05, 3)}, PRICES)
    assert (len(before.runs), after.passed, after.comparison.verdict) == (6, None, "cheaper")
    assert after.comparison.change == pytest.approx(-0.05 / 1.101)


def test_a_variant_does_not_pass_on_the_prompts_that_are_left():
    both = [trial(1, task=task) for task in (0, 1)] * 6
    _, after = judge({"a": both, "b": [trial(0.5)] * 6}, PRICES, tasks=2)
    assert (after.comparison.verdict, outcome_of_all([after.comparison], 0.2)) == ("incomplete", 3)


def test_cases_that_never_start_the_skill_do_not_pass_it():
    unused = [Trial(trial(1).run._replace(skill=None), True)] * 6
    _, after = judge({"a": unused, "b": unused}, PRICES)
    assert (after.comparison.verdict, outcome_of_all([after.comparison], 0.2)) == ("incomplete", 3)


def test_with_several_prompts_an_unchanged_skill_rarely_gets_a_verdict():
    draw, tasks = random.Random(1), [0, 1, 2] * 2

    def side():
        return Sample.of([(1, 2, 3)[task] * draw.lognormvariate(0, 0.3) for task in tasks], [True] * 6, tasks)

    assert 0.02 < sum(bool(direction(side(), side())) for _ in range(2000)) / 2000 < 0.07


def test_compare_leaves_out_the_runs_of_an_experiment(rig):
    def runs(side, output, **fields):
        return [line(f"{side}{n}", output, prompt_id=f"{side}{n}", **fields) for n in range(5)]

    before = rig.write(*runs("a", 1000), log=rig.home / "before.jsonl")
    after = rig.write(*runs("b", 1000), *runs("c", 10, experiment="x"), log=rig.home / "after.jsonl")
    assert rig.json("compare", before, after)["rows"][0]["change"] == 0
    assert "judges cost alone" in rig.run("compare", before, after).stdout
