"""The rules for counting a transcript."""

import json
import threading
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import REQUEST, picked
from submetrics_cli.installation import own_context
from submetrics_collector import clock
from submetrics_collector.claude.agent import Agent
from submetrics_collector.claude.reader import Reader
from submetrics_collector.claude.rows import Rows
from submetrics_collector.claude.steps import Request
from submetrics_collector.log.names import short_name
from submetrics_made_up.session import append_rows, usage


@pytest.fixture
def agent(rig):
    return rig.session(now=1_770_465_600).start("a", "[x] work")


@pytest.fixture
def logged(rig, agent):
    def stop(*fields):
        rig.fire(agent.stop_event())
        [line] = rig.lines()
        return picked(line, *fields)

    return stop


def response(agent, used, reason="end_turn", name="same", **fields):
    message = {"id": name, "model": agent.model, "content": [], "stop_reason": reason, "usage": used}
    return agent.row("assistant", message, **fields)


def test_every_request_counts_once(agent, logged):
    agent.work([usage(), usage(read=20_000)])
    agent.finish(usage(output=7))
    assert logged("requests", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens") == (
        3,
        30,
        407,
        40_000,
        3000,
    )
    assert logged("total_tokens", "context_tokens", "duration_ms", "ts") == (
        43_437,
        11_017,
        3000,
        "2026-02-07T12:00:03Z",
    )


def test_a_response_counts_from_its_last_row(agent, logged):
    append_rows(agent.path, response(agent, usage(output=1), None), response(agent, usage()))
    assert logged("total_tokens", "accuracy") == (REQUEST, "exact")


def test_a_placeholder_never_replaces_real_usage(agent, logged):
    append_rows(agent.path, response(agent, usage()), response(agent, usage(output=1), None))
    assert logged("output_tokens") == (200,)


def test_a_later_block_may_raise_the_input_counts(agent, logged):
    append_rows(agent.path, response(agent, usage(0, 1, 0, 0), None), response(agent, usage(), apiBlockIndex=1))
    assert logged("requests", "total_tokens", "accuracy") == (1, REQUEST, "exact")


def test_one_id_with_other_input_counts_is_another_response(agent, logged):
    append_rows(agent.path, response(agent, usage(), "tool_use"), response(agent, usage(fresh=11)))
    assert logged("requests", "total_tokens") == (2, 2 * REQUEST + 1)


def test_a_placeholder_makes_a_lower_bound(agent, logged):
    agent.respond(usage(output=1), None)
    agent.finish(usage())
    assert logged("accuracy", "output_tokens") == ("lower_bound", 201)


def test_usage_in_other_rows_does_not_count(agent, logged):
    nested = response(agent, usage(), name="nested")
    append_rows(agent.path, {"type": "progress", "data": nested}, {"type": "new", "message": nested["message"]})
    agent.hear([{"type": "tool_result", "content": json.dumps(nested) * 5000}], toolUseResult={"usage": usage()})
    agent.finish(usage())
    assert logged("total_tokens", "accuracy") == (REQUEST, "exact")


def test_damaged_rows_cost_only_themselves(agent, logged):
    with agent.path.open("ab") as file:
        file.write(b'\n[1]\n\xff{\n{"type":"assistant","message":7}\n{"type":"assistant","mess\n')
    agent.finish(usage())
    assert logged("total_tokens", "accuracy") == (REQUEST, "lower_bound")


def test_usage_that_we_do_not_recognise_is_unknown_not_zero(agent, logged):
    agent.finish({"tokens_in": 5})
    assert logged("total_tokens", "accuracy") == (None, "unknown")


def test_an_error_is_a_failure_and_no_request(agent, logged):
    agent.work([usage()])
    agent.fail()
    assert logged("status", "requests", "model", "accuracy") == ("failed", 1, "sonnet", "exact")


def test_usage_is_split_by_all_that_changes_a_price(agent, logged):
    advice = {"type": "advisor_message", "model": "claude-opus-5-6", **usage(5, 6, 0, 0)}
    agent.work([usage(0, 1, 100_000, 0), usage(1, 1, 100_000, 0), usage(speed="fast", inference_geo="us")])
    more = {"cache_creation": {"ephemeral_1h_input_tokens": 400}, "server_tool_use": {"web_search_requests": 2}}
    agent.finish(usage(iterations=[{"type": "message", **usage()}, advice], **more))
    entries, total = logged("usage", "total_tokens")
    assert [
        picked(entry, "model", "speed", "region", "prompt_over", "cache_write_1h_tokens", "web_searches")
        for entry in entries
    ] == [
        ("claude-sonnet-5-6", "standard", None, 0, 400, 2),
        ("claude-sonnet-5-6", "standard", None, 100_000, 0, 0),
        ("claude-sonnet-5-6", "fast", "us", 0, 0, 0),
        ("claude-opus-5-6", "standard", None, 0, 0, 0),
    ]
    assert total == 200_003 + 2 * REQUEST + 11


def test_rows_that_are_flushed_late_are_waited_for(agent, monkeypatch):
    monkeypatch.setattr("submetrics_collector.claude.agent.FLUSH_WAIT_S", 30)

    reader = Agent.at(str(agent.path), "a", own_context())
    waiting = threading.Thread(target=reader.read_to_ending, args=[float("inf")])
    waiting.start()
    agent.finish(usage())
    waiting.join()
    assert (reader.ending, len(reader.totals.requests)) == ("completed", 1)


def test_an_ending_that_never_comes_makes_a_lower_bound(agent, logged):
    agent.work([usage()])
    assert logged("status", "accuracy") == ("completed", "lower_bound")


def test_a_resume_adds_a_part_without_the_idle_time(rig, agent):
    rig.fire(agent.finish(usage(), seconds=2))
    agent.now += 3600
    agent.hear("more", isMeta=True, origin={"kind": "coordinator"})
    rig.fire(agent.finish(usage(), seconds=3))
    assert [picked(line, "part", "total_tokens", "duration_ms") for line in rig.lines()] == [
        (1, REQUEST, 2000),
        (2, REQUEST, 3000),
    ]


def test_reading_in_pieces_gives_the_same_totals(agent, tmp_path):
    agent.work([usage()] * 3)
    agent.finish(usage())
    data, growing = agent.path.read_bytes(), tmp_path / "growing"
    transcript = Agent.at(str(growing), "a", own_context())
    for start in range(0, len(data), 37):
        with growing.open("ab") as file:
            file.write(data[start : start + 37])
        transcript.read()
    assert (len(transcript.totals.requests), transcript.ending, transcript.is_short, transcript.size) == (
        4,
        "completed",
        False,
        len(data),
    )


@pytest.mark.parametrize(
    ("model", "short"),
    [
        ("us.anthropic.claude-3-5-haiku-20241022-v1:0", "haiku"),
        ("claude-opus-5-6[1m]", "opus"),
        ("claude-sonnet-4@2025", "sonnet"),
        ("glm-5", "glm-5"),
        ("inherit", None),
    ],
)
def test_short_model_names(model, short):
    assert short_name(model) == short


@given(st.datetimes(datetime(1970, 1, 1), datetime(2500, 1, 1), timezones=st.just(UTC)))
def test_timestamps_read_as_datetime_reads_them(moment):
    assert clock.seconds(moment.isoformat().replace("+00:00", "Z")) == pytest.approx(moment.timestamp(), abs=0.001)


def test_the_reader_gives_each_request_with_the_tool_results_before_it(agent):
    agent.work([usage()], result="x" * 5000, tool={"name": "Read"}, attributionSkill="deploy")
    agent.finish(usage(output=7))
    parsed = []
    reader = Reader(Rows(str(agent.path)), lambda raw: parsed.append(raw) or json.loads(raw))
    first, second = {step.key: step for step in reader if isinstance(step, Request)}.values()
    assert (first.skill, first.before[0].cause, first.ending) == ("deploy", "messages", None)
    assert (second.usage[0]["output_tokens"], second.ending) == (7, "completed")
    assert [(result.cause, result.size // 1000) for result in second.before] == [("tool:Read", 5)]
    assert max(map(len, parsed)) < 5000
