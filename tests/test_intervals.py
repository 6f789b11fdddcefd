"""The interval on a change in the cost per run, checked by simulation. docs/guide.md has these figures."""

import math
import random

import pytest

from submetrics_ledger.intervals import Sample, direction, interval

TRIALS = 4000
SIGMA = math.sqrt(math.log(1 + 0.3**2))  # a standard deviation of 30% of the mean


def trials(runs, factor, failing=0.0):
    draw = random.Random(1)

    def side(scale):
        costs = [scale * draw.lognormvariate(0, SIGMA) for _ in range(runs)]
        return Sample.of(costs, [True, *(draw.random() >= failing for _ in range(runs - 1))])

    return [(side(1), side(factor)) for _ in range(TRIALS)]


def share(pairs, test):
    return round(sum(test(*pair) for pair in pairs) / len(pairs), 2)


def test_an_unchanged_skill_seldom_gets_a_verdict():
    assert share(trials(6, 1), lambda *sides: direction(*sides) != 0) == 0.05


def test_a_rise_by_half_is_usually_found():
    assert share(trials(10, 1.5), lambda *sides: direction(*sides) == 1) == 0.82


@pytest.mark.parametrize(("runs", "failing"), [(5, 0), (10, 0), (10, 0.2), (100, 0.2)])
def test_the_interval_covers_the_true_change_and_agrees_with_the_verdict(runs, failing):
    pairs = trials(runs, 1.1, failing)
    assert 0.94 <= share(pairs, lambda *sides: interval(*sides)[0] <= 0.1 <= interval(*sides)[1]) <= 0.98
    assert all((direction(*pair) == 0) == (interval(*pair)[0] <= 0 <= interval(*pair)[1]) for pair in pairs)


def test_it_is_students_t():
    """With four degrees of freedom, the table gives 2.776."""
    low, high = interval(Sample(1, 0, 5), Sample(2, 0.05, 5))
    assert (math.log((1 + high) / 2), math.log((1 + low) / 2)) == pytest.approx((0.2776, -0.2776), rel=0.001)
