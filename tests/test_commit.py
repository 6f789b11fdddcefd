"""Exactly once: what a record adds to a log."""

import json
import math
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import picked, record, summed
from submetrics_collector import values
from submetrics_collector.log.checkpoint import Checkpoint
from submetrics_collector.log.commit import commit
from submetrics_collector.log.places import Places
from submetrics_collector.log.validity import read_line


@st.composite
def histories(draw):
    """The growing totals of a few calls, shuffled and repeated, in batches."""
    records, finals = [], {}
    for call in draw(st.sets(st.tuples(st.sampled_from(["s", "s2", 'é"']), st.sampled_from("abc")), min_size=1)):
        fresh = output = 0
        for requests, (more_in, more_out) in enumerate(
            draw(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=1, max_size=4)), 1
        ):
            fresh, output = fresh + more_in, output + more_out
            counts = {"input_tokens": fresh, "output_tokens": output, "requests": requests}
            finals[call] = record(
                call[1], fresh + output, session=call[0], duration_ms=requests, usage=[counts], **counts
            )
            records += [finals[call]] * draw(st.integers(1, 2))
    records, size = draw(st.permutations(records)), draw(st.integers(1, 5))
    return [records[start : start + size] for start in range(0, len(records), size)], finals


@given(histories())
def test_any_order_and_repetition_sums_to_the_final_totals(history):
    batches, finals = history
    with tempfile.TemporaryDirectory() as folder:
        places = Places(f"{folder}/log")
        for batch in batches:
            commit(places, batch, math.inf)
        lines = [json.loads(line) for line in Path(places.log).read_bytes().splitlines()]
    for call, final in finals.items():
        parts = [line for line in lines if picked(line, "session", "agent_id") == call]
        assert [part["part"] for part in parts] == list(range(1, len(parts) + 1))
        for field in ("total_tokens", "input_tokens", "output_tokens", "requests", "duration_ms"):
            assert summed(parts, field) == final[field]
        assert summed([entry for part in parts for entry in part["usage"]], "output_tokens") == final["output_tokens"]


@pytest.mark.parametrize(
    ("first", "second", "tokens"),
    [
        ({"status": "interrupted"}, {"status": "completed"}, [100, 0]),
        ({"accuracy": "reported"}, {"accuracy": "exact"}, [100, 0]),
        ({"status": "completed"}, {"status": "interrupted"}, [100]),
        ({"status": "interrupted"}, {"status": "completed", "total_tokens": 99}, [100]),
        ({"total_tokens": None}, {}, [None, 100]),
        ({"total_tokens": None}, {"total_tokens": None}, [None]),
    ],
)
def test_a_second_record_adds_only_news(rig, first, second, tokens):
    for fields in (first, second, second):
        commit(rig.places, [record(**fields)], math.inf)
    assert [line["total_tokens"] for line in rig.lines()] == tokens


@given(st.text(st.characters(exclude_categories=())))
def test_both_encoders_give_the_same_value(words):
    line = record(description=values.text(words))
    assert json.loads(values.encode(line)) == json.loads(msgspec.json.encode(line)) == line


def test_tokens_whose_price_has_changed_are_not_logged_again(rig):
    for model, tokens in (("claude-sonnet-4-6", 100), ("us.anthropic.claude-sonnet-4-6", 130)):
        commit(rig.places, [record("a", tokens, usage=[{"model": model, "input_tokens": tokens}])], math.inf)
    assert [summed(line["usage"], "input_tokens") for line in rig.lines()] == [100, 30]


def test_a_log_that_is_emptied_while_it_is_read_is_read_again(rig):
    log = rig.write(*(record(f"a{number}") for number in range(100)))

    def read_and_empty(raw):
        log.write_bytes(b"")
        return read_line(raw)

    checkpoint = Checkpoint("s", read_and_empty)
    checkpoint.catch_up_with(str(log))
    checkpoint.catch_up_with(str(log))
    assert checkpoint.logged_sizes("s") == {}
