"""The causes of a cost."""

import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rig import NOON, SHELL_LOG, Rig, line, picked
from submetrics_cli.transcripts.items import by_target
from submetrics_collector.claude.steps import Addition
from submetrics_made_up.session import append_rows, usage

SONNET_4 = "claude-sonnet-4-6"  # $3 input, $15 output, $0.30 read and $3.75 write
START = NOON - 4 * 86_400
READ = {"name": "Read", "input": {"file_path": "/secret/plan.txt"}}


def example(rig):
    """The one in docs/why.md."""
    agent = rig.session(now=START).start("a", "[x] work", SONNET_4)
    agent.work([usage(0, 200, 0, 10_000)], tool=READ)
    agent.work([usage(0, 100, 10_000, 20_200), usage(0, 100, 30_200, 1100)], tool={"input": {"command": "make all"}})
    return agent, agent.finish(usage(0, 300, 0, 32_400), seconds=600)


def dollars(rig, *arguments):
    return {label_of(row): row["cost_usd"] for row in rig.json("why", *arguments)["rows"]}


def tokens(rig, *arguments):
    return {label_of(row): row["tokens"] for row in rig.json("why", *arguments)["rows"]}


def label_of(row):
    return row["name"] if row["cause"] == "tool" else ":".join(filter(None, (row["cause"], row["name"])))


EXAMPLE = {"cache_miss:pause": 0.107985, "Read": 0.087, "opening": 0.0465, "output": 0.0105, "Bash": 0.0078}
EXAMPLE |= {"own_output": 0.00165}


def test_the_example_is_exact_and_outlives_its_transcript(rig):
    agent, stop = example(rig)
    rig.fire(stop)
    agent.path.unlink()
    assert list(dollars(rig)) == list(EXAMPLE)
    assert dollars(rig) == pytest.approx(EXAMPLE, abs=1e-9)
    report = rig.json("why", "x")
    assert picked(report["rows"][1], "cause", "share", "cost_per_run_usd") == (
        "tool",
        pytest.approx(0.087 / 0.261435),
        pytest.approx(0.087),
    )
    assert "no transcript of its own" in rig.run("why", "--call", "a").stdout
    (rig.home / "export.jsonl").write_text(rig.run("export", "--redact").stdout)
    assert dollars(rig, "-f", "export.jsonl") == dollars(rig)


@pytest.mark.parametrize("option", [("--call", "a"), ("--session", "last")])
def test_files_and_commands_are_read_on_the_spot_and_never_stored(rig, option):
    rig.fire(example(rig)[1])
    detail = rig.json("why", *option)["transcript"]
    assert detail["context_tokens"] == [10_000, 30_200, 31_300, 32_400]
    assert [picked(each, "target", "cost_usd") for each in detail["tool_results"]] == [
        ("/secret/plan.txt", pytest.approx(0.087)),
        ("make all", pytest.approx(0.00405)),
        ("make all", pytest.approx(0.00375)),
    ]
    assert "/secret/plan.txt" in rig.run("why", *option).stdout
    stored = b"".join(
        path.read_bytes() for path in rig.home.rglob("*") if path.is_file() and "projects" not in path.parts
    )
    assert b"plan.txt" not in stored
    assert b"make all" not in stored


def test_results_of_one_request_share_its_growth_by_size(rig):
    agent = rig.session().start("a", "work", SONNET_4)
    agent.respond(usage(0, 0, 0, 1000), "tool_use", tool=READ)
    agent.get_result("x" * 30_000)
    agent.hear("y" * 10_000)
    rig.fire(agent.finish(usage(0, 0, 1000, 4000)))
    assert tokens(rig) == pytest.approx({"opening": 2000, "Read": 3000, "messages": 1000}, rel=0.02)


def test_a_prompt_pays_for_all_before_it_as_earlier(rig):
    session = rig.session(now=START)
    main = session.main(SONNET_4)
    main.ask("p1")
    main.finish(usage(0, 1000, 0, 100_000))
    rig.fire(session.event("Stop"))
    main.ask("p2")
    main.finish(usage(0, 0, 100_000, 3000), attributionSkill="x")
    rig.fire(session.event("Stop"))
    assert dollars(rig, "x") == pytest.approx(
        {"earlier:opening": 0.03, "earlier:own_output": 0.00375, "messages": 0.0075}
    )
    assert dollars(rig) == pytest.approx({"opening": 0.405, "output": 0.015, "own_output": 0.00375, "messages": 0.0075})


@pytest.mark.parametrize("coarse", [None, {"sonnet 0": {"opening": [40_200, 63_700], "output": [0, 0, 0, 0, 700]}}])
def test_backfill_gives_older_lines_their_finer_causes_and_changes_no_sum(rig, coarse):
    rig.fire(example(rig)[1])
    [old] = ({name: value for name, value in each.items() if name not in ("causes", "what_if")} for each in rig.lines())
    rig.write(old | {"causes": coarse} if coarse else old)
    before, old_text = rig.json()["total"], rig.log.read_text()
    assert dollars(rig) == pytest.approx({"opening": 0.250935, "output": 0.0105} if coarse else {"unknown": 0.261435})
    for _ in range(2):
        rig.run("backfill")
        assert len(rig.lines()) == 2
    assert dollars(rig) == pytest.approx(EXAMPLE)
    assert rig.json()["total"] == before
    assert rig.log.read_text().startswith(old_text)


def test_lines_with_no_usable_breakdown_are_unknown(rig):
    rig.write(line("a", causes={"opus 0": {"output": "many"}}), line("b", causes={"haiku 0": {"output": [5]}}))
    assert dollars(rig) == pytest.approx({"unknown": 2})
    [row] = rig.json("why", "-f", SHELL_LOG)["rows"]
    assert picked(row, "cause", "tokens", "cost_usd") == (
        "unknown",
        rig.json("-f", SHELL_LOG)["total"]["total_tokens"],
        None,
    )


COUNTS = st.sampled_from([0, 7, 1500, 40_000, 230_000])
REQUESTS = st.tuples(
    st.sampled_from([SONNET_4, "claude-sonnet-4-5", "claude-opus-5-6", "claude-haiku-4-5"]),
    st.tuples(COUNTS, COUNTS, COUNTS, COUNTS),
    st.sampled_from(["tool", "tool", "end", "compaction", "hour", "search"]),
    st.sampled_from([1, 900, 50_000]),
)


def play(rig, session, agent, requests):
    for number, (agent.model, counts, what, seconds) in enumerate(requests):
        extra = {
            "hour": {"cache_creation": {"ephemeral_1h_input_tokens": counts[3]}},
            "search": {"server_tool_use": {"web_search_requests": 2}},
        }
        used = usage(*counts, **extra.get(what, {}))
        if what == "compaction":
            append_rows(agent.path, agent.row("system", {}, subtype="compact_boundary"))
            agent.hear("The summary.", isCompactSummary=True)
        if what != "end" and number < len(requests) - 1:
            agent.work([used], seconds)
        elif agent.on_every_row:
            agent.finish(used, seconds)
            rig.fire(session.event("Stop"))
            agent.ask(f"p{number}")
        else:
            rig.fire(agent.finish(used, seconds))
            agent.hear("More.")


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(REQUESTS, min_size=6, max_size=8), st.lists(REQUESTS, min_size=6, max_size=8))
def test_the_causes_add_up_to_the_summary(tmp_path_factory, main_requests, subagent_requests):
    rig = Rig(tmp_path_factory.mktemp("home"))
    session = rig.session(now=START)
    main = session.main()
    main.ask("first")
    play(rig, session, session.start("a", "[x] work"), subagent_requests)
    play(rig, session, main, main_requests)
    middle = time.strftime("%Y-%m-%dT%H:%M", time.gmtime(START + 960))
    for filters in ((), ("--model", "sonnet"), ("--since", middle)):
        total = rig.json("--scope", "all", *filters)["total"]["cost_usd"] or 0
        causes = dollars(rig, "--scope", "all", *filters)
        assert sum(causes.values()) == pytest.approx(total, abs=1e-8)
        assert min(causes.values(), default=0) >= 0
        assert "unknown" not in causes


def test_a_skill_names_the_causes_that_changed(rig):
    def run(number, version, read):
        causes = {"opus 0": {"output": [0, 0, 0, 0, 50_000], "tool:Read": [0, read]}}
        when = {"ts": f"2026-02-07T12:{number:02}:00Z", "prompt_id": str(number), "skill_version": version}
        return line(f"a{number}", used={"cache_write_tokens": read}, causes=causes, **when)

    rig.write(*(run(n, "old", 100_000) for n in range(5)), *(run(n, "new", 300_000) for n in range(5, 10)))
    [moved] = rig.json("skill", "review")["rows"][1]["causes"]
    assert list(moved.values()) == ["tool", "Read", pytest.approx(1)]
    assert "Read +$1.00 per run" in " ".join(rig.run("skill", "review").stdout.split())


def test_a_reminder_is_a_message_and_an_image_does_not_count_by_its_bytes(rig):
    agent = rig.session().start("a", "work", SONNET_4)
    agent.respond(usage(0, 0, 0, 1000), "tool_use", tool=READ)
    agent.get_result([{"type": "image", "source": {"type": "base64", "data": "A" * 900_000}}])
    reminder = {"type": "attachment", "attachment": {"type": "skill_listing", "content": "y" * 57_600}}
    append_rows(agent.path, reminder | {"rendered": [{"content": "y" * 57_600}], "renderedRole": "user"})
    rig.fire(agent.finish(usage(0, 0, 1000, 16_000)))
    assert tokens(rig) == pytest.approx({"opening": 2000, "Read": 1600, "messages": 14_400}, rel=0.02)


@pytest.mark.parametrize(
    ("name", "kept"), [("Bash(cat /secret)", "(unknown)"), ("mcp__my-db__query", "mcp__my-db__query")]
)
def test_only_a_real_name_of_a_tool_is_kept(rig, name, kept):
    agent = rig.session().start("a", "work")
    agent.work([usage(0, 0, 0, 1000)], tool={"name": name})
    rig.fire(agent.finish(usage(0, 0, 1000, 9000)))
    assert picked(rig.json("why")["rows"][0], "cause", "name") == ("tool", kept)


@pytest.mark.parametrize("is_live", [True, False], ids=["hook", "backfill"])
def test_each_day_of_a_resumed_call_has_its_own_causes(rig, is_live):
    agent = rig.session(now=START).start("a", "work", SONNET_4)
    stop = agent.finish(usage(0, 0, 0, 100_000))
    if is_live:
        rig.fire(stop)
    agent.now += 4 * 86_400
    agent.hear("More.")
    agent.finish(usage(0, 0, 0, 100_000))
    rig.run("backfill")
    assert dollars(rig, "--until", "3d") == pytest.approx({"opening": 0.375})
    assert dollars(rig, "--since", "3d") == pytest.approx({"cache_miss:idle": 0.345, "opening": 0.03})


@pytest.mark.parametrize(
    ("pause_s", "change", "name"),
    [
        (299, {}, "other"),
        (301, {}, "pause"),
        (3601, {}, "idle"),
        (600, {"effort": "high"}, "switch"),
        (600, {"model": "claude-sonnet-4-5"}, "switch"),
    ],
)
def test_a_miss_is_named_for_its_reason(rig, pause_s, change, name):
    agent = rig.session(now=START).start("a", "work", SONNET_4)
    agent.work([usage(0, 0, 0, 1000)], effort="low")
    agent.model = change.get("model", SONNET_4)
    rig.fire(agent.finish(usage(0, 0, 0, 1000), pause_s, effort=change.get("effort", "low")))
    assert tokens(rig)[f"cache_miss:{name}"] == 1000


def test_a_compactions_summary_is_new_text(rig):
    main = rig.session(now=START).main(SONNET_4)
    main.ask("p1")
    main.work([usage(0, 0, 0, 15_000), usage(0, 0, 15_000, 140_000)], tool=READ)
    main.hear("The summary.", isCompactSummary=True)
    main.finish(usage(0, 0, 10_000, 30_000))
    rig.run("backfill")
    assert tokens(rig) == {"Read": 140_000, "opening": 45_000, "messages:summary": 25_000}


def test_an_answer_with_a_placeholder_count_is_not_charged_to_the_result_after_it(rig):
    agent = rig.session(now=START).start("a", "work", SONNET_4)
    block = {"type": "tool_use", "id": "toolu_1", "name": "Write", "input": {"content": "x" * 36_000}}
    message = {"id": "msg_1", "model": SONNET_4, "stop_reason": None, "usage": usage(0, 1, 0, 1000), "content": [block]}
    append_rows(agent.path, agent.row("assistant", message))
    agent.last_tool_use = "toolu_1"
    agent.get_result("y" * 4000)
    rig.fire(agent.finish(usage(0, 0, 1000, 10_000)))
    assert picked(tokens(rig), "own_output", "Write") == pytest.approx((9000, 1000), rel=0.02)


def test_a_tools_files_and_commands_add_up_to_its_row_within_the_period(rig):
    for name, start in (("old", START - 10 * 86_400), ("one", START), ("two", START)):
        main = rig.session(name, now=start).main(SONNET_4)
        main.ask("p1")
        uses = [("Read", "file_path", f"{name}.txt"), ("Read", "file_path", "both.txt")]
        uses += [("Bash", "command", "cd 'my shop' && CI=1 npm test"), ("Bash", "command", "npm ci")]
        for number, (tool, key, target) in enumerate(uses):
            main.work([usage(0, 0, 1000 * number, 1000)], tool={"name": tool, "input": {key: target}})
        main.finish(usage(0, 0, 4000, 1000))
    rig.run("backfill")
    files = rig.json("why", "--tool", "read", "--since", "7d")["rows"]
    assert {row["name"]: row["calls"] for row in files} == {"both.txt": 2, "one.txt": 1, "two.txt": 1}
    assert picked(files[0], "name", "cost_usd") == ("both.txt", pytest.approx(2 * (0.00375 + 2 * 0.0003)))
    assert sum(row["cost_usd"] for row in files) == pytest.approx(dollars(rig, "--since", "7d")["Read"])
    assert [picked(row, "name", "calls") for row in rig.json("why", "--tool", "Bash")["rows"]] == [("npm", 6)]
    main.path.unlink()
    assert "The other transcripts are not here" in rig.run("why", "--tool", "Read").stdout


@pytest.mark.parametrize(
    "command",
    ["KEY=$(cat my secret) make", "A=`b c` B=x\\ y make", "A='b c'd; make", "cd a\\ b && \\\n make", "(cd a; make -j)"],
)
def test_a_command_is_named_by_its_program(command):
    assert by_target("Bash")(Addition(1, "tool:Bash"), {"input": {"command": command}}) == "make"


def test_a_result_keeps_its_tokens_where_the_answer_is_not_all_sent_again(rig):
    agent = rig.session().start("a", "work", SONNET_4)
    agent.work([usage(0, 5000, 0, 1000)], result="x" * 4000, tool={"name": "Read"})
    rig.fire(agent.finish(usage(0, 0, 1000, 1200)))
    assert tokens(rig)["Read"] == pytest.approx(1000, rel=0.05)


def test_side_requests_are_no_missing_transcripts(rig):
    session = rig.session(now=NOON)
    main = session.main(SONNET_4)
    main.ask("p1")
    main.finish(usage())
    session.write_total(NOON, {SONNET_4: [usage(), usage()]})
    rig.run("backfill")
    assert "other" in dollars(rig)
    assert "not here" not in rig.run("why", "--tool", "Read").stdout
