"""Traces, as a backend receives them."""

import json
import shlex
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from receiver import ACCEPTED, PROTOBUF, Receiver
from rig import SHELL_LOG, line
from submetrics_made_up.session import usage

ENDPOINT, PROTOCOL = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_PROTOCOL"
NOON_NS = int(datetime.fromisoformat("2026-02-07T12:00:00Z").timestamp()) * 10**9
REJECTION = ExportTraceServiceResponse(partial_success={"rejected_spans": 2, "error_message": "too old"})


@pytest.fixture
def receiver(rig):
    receiver = Receiver()
    with receiver.http() as rig.environment[ENDPOINT]:
        yield receiver


@pytest.fixture
def send(rig, receiver):
    def send(*arguments, **options):
        rig.run("export", "--otlp", *arguments, **options)
        return receiver.take()

    return send


@pytest.fixture
def family(rig):
    rig.write(
        line("early", parent_agent_id="top", ts="2026-02-07T11:59:50Z", duration_ms=5000, model="haiku"),
        line("top", status="interrupted"),
        line("late", parent_agent_id="top", ts="2026-02-07T12:59:50Z", duration_ms=5000, status="failed"),
        line("top", part=2, ts="2026-02-07T13:00:00Z"),
        line("orphan", parent_agent_id="never logged"),
        line("top", session="other"),
    )


def named(spans, session="s"):
    return {
        (span.attributes.get("gen_ai.agent.id"), span.attributes.get("submetrics.part")): span.raw
        for span in spans
        if span.attributes["session.id"] == session
    }


def total(spans, name):
    return sum(span.attributes.get(name, 0) for span in spans)


def test_a_session_is_a_trace_and_a_part_lies_under_the_part_that_started_it(send, family):
    spans = send()
    parts = named(spans)
    names = {span.span_id: name for name, span in parts.items()} | {b"": None}
    session = (None, None)
    assert {name: names[span.parent_span_id] for name, span in parts.items()} == {
        session: None,
        ("top", 1): session,
        ("top", 2): session,
        ("orphan", 1): session,
        ("early", 1): ("top", 1),
        ("late", 1): ("top", 2),
    }
    assert len({span.trace_id for span in parts.values()}) == 1
    assert (len({span.raw.trace_id for span in spans}), len({span.raw.span_id for span in spans})) == (2, 8)


def test_each_part_of_a_stretch_has_its_own_skill(rig, send):
    rig.write(line("m", kind="main", skill=None), line("m", kind="main", skill="lint", part=2))
    skills = {span.attributes.get("submetrics.part"): span.attributes.get("submetrics.skill") for span in send()}
    assert skills == {None: None, 1: None, 2: "lint"}


def test_a_span_has_its_real_times_and_status(send, family):
    parts = named(send())
    times = {name: (span.start_time_unix_nano, span.end_time_unix_nano) for name, span in parts.items()}
    assert times["top", 1] == (NOON_NS - 60 * 10**9, NOON_NS)
    assert times[None, None] == (NOON_NS - 60 * 10**9, NOON_NS + 3600 * 10**9)
    codes = [parts[name].status.code for name in (("top", 2), ("late", 1), ("top", 1))]
    assert codes == [Status.STATUS_CODE_OK, Status.STATUS_CODE_ERROR, Status.STATUS_CODE_UNSET]


def test_input_tokens_include_the_cached_ones(rig, send):
    used = {"input_tokens": 10, "cache_read_tokens": 2000, "cache_write_tokens": 300}
    rig.write(line(used=used, skill_version="0a1b", subagent_type="Explore", requests=4))
    _, span = send()
    assert (span.raw.name, span.resource) == ("invoke_agent Explore", {"service.name": "submetrics"})
    assert span.attributes == {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.request.model": "claude-opus-5-6",
        "gen_ai.conversation.id": "s",
        "gen_ai.agent.id": "a",
        "gen_ai.agent.name": "Explore",
        "gen_ai.usage.input_tokens": 2310,
        "gen_ai.usage.output_tokens": 50_000,
        "gen_ai.usage.cache_read.input_tokens": 2000,
        "gen_ai.usage.cache_creation.input_tokens": 300,
        "gen_ai.usage.cache_write.input_tokens": 300,
        "submetrics.agent_id": "a",
        "openinference.span.kind": "LLM",
        "llm.model_name": "",
        "session.id": "s",
        "submetrics.skill": "review",
        "submetrics.skill_version": "0a1b",
        "submetrics.project": "shop",
        "submetrics.part": 1,
        "submetrics.kind": "subagent",
        "submetrics.status": "completed",
        "submetrics.accuracy": "exact",
        "submetrics.requests": 4,
        "submetrics.total_tokens": 52_310,
        "submetrics.cost_usd": rig.json()["total"]["cost_usd"],
    }


def test_sums_over_the_spans_of_a_week_are_the_summarys(rig, send):
    rig.run("demo", "--save", "week.jsonl")
    spans, sums = send("-f", "week.jsonl"), rig.json("-f", "week.jsonl")["total"]
    assert (
        total(spans, "gen_ai.usage.input_tokens") + total(spans, "gen_ai.usage.output_tokens") == sums["total_tokens"]
    )
    assert total(spans, "submetrics.cost_usd") == pytest.approx(sums["cost_usd"])


def test_what_is_not_known_is_absent_and_never_zero(rig, send):
    rig.write(line(model_id="glm-5"))
    rig.log.write_bytes(rig.log.read_bytes() + SHELL_LOG.read_bytes() * 2)
    spans, sums = send(), rig.json()["total"]
    assert [span for span in spans if "submetrics.cost_usd" in span.attributes] == []
    assert sum("gen_ai.usage.input_tokens" in span.attributes for span in spans) == 1
    assert total(spans, "submetrics.total_tokens") == total(spans, "submetrics.unpriced_tokens") == sums["total_tokens"]
    assert len({span.raw.span_id for span in spans}) == len(spans)


def test_a_span_is_the_same_in_every_export_that_holds_it(rig, send, family):
    whole = named(send())
    assert named(send("--model", "haiku")) == {name: whole[name] for name in ((None, None), ("early", 1))}
    (rig.home / "shared.jsonl").write_text(rig.run("export", "--redact").stdout)
    assert named(send("-f", "shared.jsonl")) == whole


def test_ids_stay_as_they_were_released(rig, send):
    rig.write(line())
    _, span = send()
    assert (span.raw.trace_id.hex(), span.raw.span_id.hex()) == ("db5bda0c50d94c1eff85bf6c03e67086", "c214ce84aea354b4")


def test_descriptions_and_paths_are_sent_only_on_request(rig, send):
    rig.write(line(cwd="/secret/shop/src", project="/secret/shop", description="secret plan"))
    assert "secret" not in str(send())
    said = {value for value in send("--no-redact")[1].attributes.values() if "secret" in str(value)}
    assert said == {"/secret/shop/src", "/secret/shop", "secret plan"}


def test_keep_and_a_default_person_work_as_for_lines(rig, send):
    rig.configure('person = "me"')
    other = rig.write(line(branch="fix", description="secret"), log=rig.home / "other.jsonl")
    _, span = send("--keep", "branch", "-f", other)
    assert (span.attributes["submetrics.branch"], "submetrics.person" in span.attributes) == ("fix", False)
    assert "secret" not in str(span)


def test_the_standard_settings_apply(rig, receiver, send, family):
    settings = {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{rig.environment.pop(ENDPOINT)}/own",
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Bearer%20placeholder",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": "agents",
        "OTEL_RESOURCE_ATTRIBUTES": "team=search",
        "OTEL_TRACES_SAMPLER": "always_off",  # a sample would be a wrong total
    }
    spans = send(env=settings)
    assert (len(spans), spans[0].resource) == (8, {"service.name": "agents", "team": "search"})
    [(path, headers)] = receiver.asked
    assert (path, headers["authorization"], headers["content-encoding"]) == ("/own", "Bearer placeholder", "gzip")


def test_grpc_carries_the_same_spans_and_its_refusal_is_told(rig, receiver, send, family):
    with receiver.grpc() as endpoint:
        settings = {ENDPOINT: endpoint, PROTOCOL: "grpc"}
        assert send(env=settings) == send()
        receiver.replies = [(grpc.StatusCode.UNAUTHENTICATED, "no such key")]
        assert "no such key" in rig.run("export", "--otlp", env=settings, code=1).stderr
        receiver.replies = [(grpc.StatusCode.UNAVAILABLE, "busy")]
        assert send(
            env=settings | {"OTEL_EXPORTER_OTLP_HEADERS": "key=a%20b", "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}
        )
        assert receiver.asked[-1][1]["key"] == "a b"


def test_many_go_in_batches_and_a_busy_backend_is_tried_again(rig, receiver, send):
    rig.write(*(line(str(number)) for number in range(600)))
    receiver.replies = [ACCEPTED, (503, "text/plain", b"busy")]
    assert (len({span.raw.span_id for span in send()}), len(receiver.asked)) == (601, 4)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, "text/plain", b"no such \x1b[2Jkey"), "401 Unauthorized no such  [2Jkey"),
        ((302, "text/plain", b""), "302 Found"),
        ((200, "text/html", b"<h1>Log in</h1>"), "web page"),
        ((200, PROTOBUF, b"\xff"), "not OTLP"),
        (None, "did not answer in time"),
    ],
)
def test_a_batch_that_is_not_accepted_ends_the_export_with_the_cause(rig, receiver, reply, cause):
    rig.write(*(line(str(number)) for number in range(600)))
    receiver.replies = [ACCEPTED, reply, reply]
    run = rig.run("export", "--otlp", env={"OTEL_EXPORTER_OTLP_TIMEOUT": "2"}, code=1)
    assert (cause in run.stderr, "accepted 256 spans" in run.stderr, run.stdout) == (True, True, "")


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_a_backend_that_is_down_is_named_without_its_password(rig, family, protocol):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{deaf.getsockname()[1]}"
        login = "" if protocol == "grpc" else "me:placeholder@"
        settings = {ENDPOINT: f"http://{login}{place}", PROTOCOL: protocol, "OTEL_EXPORTER_OTLP_TIMEOUT": "0.5"}
        said = rig.run("export", "--otlp", env=settings, code=1).stderr
    assert (f"could not send to {place}" in said, "refused" in said, "placeholder" in said) == (True, True, False)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({ENDPOINT: " "}, ENDPOINT), ({ENDPOINT: "127.0.0.1"}, "http://"), ({PROTOCOL: "http/json"}, PROTOCOL)],
)
def test_it_refuses_without_a_backend_that_it_can_speak_to(rig, receiver, family, settings, cause):
    assert cause in rig.run("export", "--otlp", env=settings, code=1).stderr
    assert receiver.asked == []


def test_without_the_extra_it_says_how_to_install_it(rig, family):
    program = "import sys; sys.modules['opentelemetry'] = None; from submetrics_cli.main import main; main()"
    command = [sys.executable, "-c", program, "export"]
    assert subprocess.run(command, env=rig.environment, capture_output=True, check=True).stdout
    run = subprocess.run([*command, "--otlp"], env=rig.environment, capture_output=True, text=True, check=False)
    assert (run.returncode, "submetrics[otlp]" in run.stderr) == (1, True)


def test_the_hook_and_the_daemon_send_nothing(rig, receiver):
    with rig.daemon():
        rig.fire(rig.finished())
    assert (len(rig.lines()), receiver.asked) == (1, [])


def test_a_filter_picks_the_right_one_of_two_like_lines_of_the_shell_plugin(rig, send):
    shell = {"ts": "2026-02-07T12:00:00Z", "session": "s", "total_tokens": None}
    rig.write(shell | {"skill": "a", "subagent_type": "Explore"}, shell | {"skill": "b", "subagent_type": "Plan"})
    assert send("--skill", "b")[1].raw == send()[2].raw


def test_the_rules_of_redaction_hold_for_spans(rig, send):
    arn = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-5-6"
    rig.write(line(skill="Re: the offer", model_id=arn, project="/home/login"))
    spans = send("--as", "desk")
    assert [word for word in ("offer", "123456789012", "login") if word in str(spans)] == []
    assert total(spans, "submetrics.cost_usd") == rig.json()["total"]["cost_usd"] > 0
    assert {span.attributes["submetrics.person"] for span in spans} == {"desk"}


def test_new_sends_each_span_once_to_each_endpoint_and_picks_up_after_a_failure(rig, receiver, send):
    lines = [line(str(number)) for number in range(600)]
    rig.write(*lines)
    receiver.replies = [ACCEPTED, (401, "text/plain", b"")]
    spans = send("--new", code=1) + send("--new")
    assert (len(spans), len({span.raw.span_id for span in spans}), send("--new")) == (601, 601, [])
    rig.write(*lines, line("5", part=2))
    assert list(named(send("--new"))) == [("5", 2)]
    assert len(send("--new", env={ENDPOINT: f"{rig.environment[ENDPOINT]}/other"})) == len(send()) == 602


@pytest.mark.parametrize(
    ("protocol", "reply", "words"),
    [
        ("http", (200, PROTOBUF, REJECTION.SerializeToString()), "accepted 599 spans"),
        ("http", (200, "application/json", b'{"partialSuccess":{"rejectedSpans":"2","errorMessage":"old"}}'), "old"),
        ("http", (400, "text/plain", b"bad span"), "bad span. That was a batch of 256 spans, of the sessions s."),
        ("grpc", REJECTION, "rejected 2 spans: too old"),
        ("grpc", (grpc.StatusCode.INVALID_ARGUMENT, "bad span"), "accepted 345 spans"),
    ],
)
def test_refused_data_is_named_and_never_sent_again_and_the_rest_goes_on(rig, receiver, send, protocol, reply, words):
    rig.write(*(line(str(number)) for number in range(600)))
    receiver.replies = [reply]
    with receiver.grpc() as endpoint:
        settings = {ENDPOINT: endpoint, PROTOCOL: "grpc"} if protocol == "grpc" else {}
        assert words in rig.run("export", "--otlp", "--new", env=settings, code=1).stderr
        assert (len(receiver.take()), send("--new", env=settings)) == (345, [])


def test_a_list_of_sent_spans_with_a_further_column_still_counts(rig, send, family):
    send("--new")
    [path] = rig.home.rglob("sent/*.sqlite")
    with closing(sqlite3.connect(path)) as database:
        database.execute("ALTER TABLE spans ADD tries_left DEFAULT 1")
    rig.write(*rig.lines(), line("new"))
    assert (list(named(send("--new"))), send("--new")) == ([("new", 1)], [])


def test_new_keeps_the_sum_right_when_a_resumed_session_spends_more_on_side_requests(rig, send):
    session, spans, billed = rig.opened(), [], []
    main, started = session.main(), session.now
    for prompt in "ab":
        main.ask(prompt)
        main.finish(usage())
        billed += [usage(), usage(output=9000)]
        session.write_total(started, {main.model: billed})
        rig.fire(session.event("SessionEnd"))
        spans += send("--new", "--scope", "all")
    sums = rig.json("--scope", "all")["total"]
    assert (total(spans, "submetrics.total_tokens"), len({span.raw.span_id for span in spans})) == (
        sums["total_tokens"],
        5,
    )
    assert (total(spans, "submetrics.cost_usd"), send("--new", "--scope", "all")) == (
        pytest.approx(sums["cost_usd"]),
        [],
    )


def test_the_timers_unit_ships_with_the_shells_settings(rig, receiver, family):
    (rig.home / "systemctl").write_text('#!/bin/sh\necho "$@" >> "$HOME/calls"')
    (rig.home / "systemctl").chmod(0o755)
    shell = {"PATH": str(rig.home), "OTEL_EXPORTER_OTLP_HEADERS": "key=placeholder"}
    rig.run("service", "install", "--ship", env=shell)
    assert "enable --now submetrics-ship.timer" in (rig.home / "calls").read_text()
    unit = rig.home / ".config/systemd/user/submetrics-ship.service"
    settings = [each.split("=", 1) for each in unit.read_text().splitlines() if "=" in each]
    variables = dict(json.loads(value).split("=", 1) for name, value in settings if name == "Environment")
    for _ in range(2):
        subprocess.run(shlex.split(dict(settings)["ExecStart"]), env={"HOME": str(rig.home), **variables}, check=True)
    assert (len(receiver.take()), receiver.asked[0][1]["key"], unit.stat().st_mode & 0o077) == (8, "placeholder", 0)
    rig.run("service", "uninstall", env=shell)
    assert list(unit.parent.iterdir()) == []


def test_new_sends_what_a_call_gained_after_the_log_was_rotated(rig, send):
    agent, spans = rig.session().start("a", "[x] work"), []
    for turn in range(5):
        rig.fire(agent.finish(usage()))
        spans += send("--new")
        send()  # a repeat, which a backend may drop
        if turn == 1:
            rig.log.unlink()
    assert total(spans, "submetrics.total_tokens") == rig.json()["total"]["total_tokens"]
    assert len({span.raw.span_id for span in spans}) == len(spans)


def test_side_requests_that_turn_out_to_be_a_late_call_count_once_in_a_folder_and_in_spans(rig, send):
    session, spans = rig.opened(), []
    main, started = session.main(), session.now
    main.ask("p")
    main.finish(usage())
    session.write_total(started, {main.model: [usage(), usage()]})
    rig.fire(session.event("SessionEnd"))
    (rig.home / "team").mkdir()
    for week in "12":
        (rig.home / f"team/{week}.jsonl").write_text(rig.run("export", "--scope", "all").stdout)
        spans += send("--new", "--scope", "all")
        if week == "1":
            rig.fire(session.start("late", "x", main.model).finish(usage()))
    sums = rig.json("--scope", "all")["total"]
    assert (list(sums["kinds"]), rig.json("--scope", "all", "-f", "team")["total"]) == (["main", "subagent"], sums)
    assert total(spans, "submetrics.total_tokens") == sums["total_tokens"]
