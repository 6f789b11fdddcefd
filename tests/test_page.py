"""`submetrics html`, and its page in a real browser."""

import base64
import json
import os
import re
import shutil
import stat
import time
import zlib

import pytest
from playwright.sync_api import expect, sync_playwright

from rig import SHELL_LOG, need, wait_until
from submetrics_cli.reports import cells
from submetrics_ledger.calls import Ledger
from submetrics_ledger.config import Config
from submetrics_ledger.prices import Prices
from submetrics_ledger.summary import summarise
from test_limits import HOUR, sample, store

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
FIREFOX = os.environ.get("FIREFOX")
FIREFOX_OFFLINE = {"network.dns.disabled": True}
PRICES = '[prices."flat"]\ninput = 1\noutput = 1\ncache_read = 1\ncache_write = 1\ncache_write_1h = 1\n'
WATCHED = ("request", "console", "pageerror")
CHART = "Chart.getChart(document.querySelector('canvas'))"


def call(name, tokens=1_000_000, *, model="flat", skill="review", day="2026-02-07", **fields):
    """A line that costs a dollar for a million tokens."""
    return {
        "v": 1,
        "ts": f"{day}T12:00:00Z",
        "session": "s",
        "agent_id": name,
        "description": name,
        "attributed_skill": skill,
        "project": "/home/someone/shop",
        "model": model,
        "total_tokens": tokens,
        "input_tokens": tokens,
        "accuracy": "exact",
        "usage": [{"model": model, "input_tokens": tokens}],
        **fields,
    }


def write_log(rig, lines, tail=""):
    rig.configure(PRICES)
    log = rig.write(*lines)
    log.write_text(log.read_text() + tail)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """In Chromium, or in the Firefox that $FIREFOX names. Firefox 157 works with Playwright 1.60, and not with 1.66."""
    program = FIREFOX or os.environ.get("CHROMIUM", "chromium")
    need(program)
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        launch = {"executable_path": shutil.which(program), "env": environment}
        if FIREFOX:
            browser = playwright.firefox.launch(**launch, channel="moz-firefox", firefox_user_prefs=FIREFOX_OFFLINE)
        else:
            browser = playwright.chromium.launch(**launch, args=OFFLINE)
        yield browser.new_page(timezone_id="America/Los_Angeles")


@pytest.fixture
def show(rig, page):
    """Opens the page of some lines. No test may cause a request, a console message or a script error."""
    path = rig.home / "submetrics.html"
    events = []

    def note(event):
        events.append(event)

    for kind in WATCHED:
        page.on(kind, note)
    page.set_viewport_size({"width": 1280, "height": 720})

    def show(lines, *arguments, tail="", env=None):
        write_log(rig, lines, tail)
        rig.run("html", *arguments, env=env)
        page.goto(path.as_uri())
        return page

    yield show
    for kind in WATCHED:
        page.remove_listener(kind, note)
    seen = {getattr(event, "url", event) for event in events}
    assert seen == {path.as_uri()} or (FIREFOX and not seen)


def column(page, card, title):
    titles = page.locator(f"#{card} th").all_text_contents()
    return page.locator(
        f"#{card} tr:not(.narrow, .context, .beneath) td:nth-child({titles.index(title) + 1})"
    ).all_text_contents()


def unpacked(path):
    data = json.loads(re.search('id="data">(.*?)</script>', path.read_text())[1])
    return [json.loads(zlib.decompress(base64.b64decode(block))) for block in data["details"]["blocks"]]


def go(page, address):
    """Open it as a bookmark does."""
    page.evaluate("address => history.replaceState(null, '', address)", f"#{address.rpartition('#')[2]}")
    page.reload()
    page.wait_for_selector("h1")


def follow(page, card, name):
    page.locator(f"#{card}").get_by_role("link", name=name, exact=True).first.click()
    expect(page.locator("h1")).to_have_text(name)


def test_every_figure_is_that_of_the_summary(rig, show):
    real = "claude-sonnet-4-5"
    lines = [
        call("resumed", 700_000, model=real),
        call("resumed", 412_345, model=real, part=2, day="2026-02-09"),
        call("cut", 90_000, model=real, skill="plan", accuracy="lower_bound", status="failed", session="t"),
        call("new", 5_000, model="unheard-of", skill="novel", project="/srv/api", session="u"),
        call("mixed", 7_000, model="unheard-of", skill=None),
        *(call(f"many{number}", 1_234 * number, model=real, skill=None) for number in range(60)),
    ]
    page = show(lines, tail=SHELL_LOG.read_text())
    calls = Ledger([str(rig.log)], Prices(Config())).calls
    for by, card in {"skill": "skills", "project": "projects", "session": "sessions", "model": "models"}.items():
        rows, total = summarise(calls, by)
        assert column(page, card, "Cost") == list(map(cells.cost, rows))
        assert column(page, card, "Calls") == [str(row.calls) for row in rows]
        tokens = page.locator(f"#{card} td.marked.wide .figure").evaluate_all("all => all.map(one => one.title)")
        assert tokens == [f"{row.total_tokens:,} tokens" if row.total_tokens else "" for row in rows]
    assert column(page, "skills", "Skill") == [row.key or "(no skill)" for row in summarise(calls, "skill")[0]]
    assert page.text_content("#cost .value") == cells.cost(total)
    assert page.text_content("#count .value") == str(total.calls)
    assert page.text_content("#count .hint") == f"{total.failures} failed · {total.unknown_status} of unknown status"
    assert page.text_content("#tokens .hint") == f"{total.total_tokens:,}*"
    drawn = page.evaluate(f"{CHART}.data.datasets.filter(set => set.label).flatMap(set => set.data)")
    assert sum(filter(None, drawn)) == pytest.approx(total.cost_usd)


def test_no_cost_is_shown_as_zero_or_as_surer_than_it_is(show):
    page = show(
        [
            call("a", 125_000, skill="tie"),
            call("b", 4_200, skill="small"),
            call("c", 3, skill="tiny"),
            call("d", skill="unknown", model="unheard-of"),
            call("e", skill="low", accuracy="lower_bound"),
            call("f", skill="partly"),
            call("g", skill="partly", model="unheard-of"),
        ]
    )
    assert dict(zip(column(page, "skills", "Skill"), column(page, "skills", "Cost"), strict=True)) == {
        "tie": "$0.12",
        "small": "$0.0042",
        "tiny": "<$0.0001",
        "unknown": "unpriced",
        "low": "$1.00*",
        "partly": "$1.00+",
    }
    follow(page, "skills", "small")
    assert "$0.00" not in page.evaluate(f"{CHART}.scales.y.ticks.slice(1).map(tick => tick.label)")
    page.go_back()
    follow(page, "skills", "unknown")
    assert page.text_content("#cost .value") == "unpriced"
    assert "$0" not in page.text_content("main")


def test_notes_filters_and_skipped_lines_are_told_once_and_without_paths(rig, show):
    lines = [call("a", model="unheard-of"), call("b", accuracy="lower_bound", project="/home/someone/old/shop")]
    text = show(lines, "--skill", "review", "--since", "2026-01-01", tail="{damaged\n").inner_text("body")
    for words in (
        "Too low",
        "to config.toml",
        "subscription",
        "Skipped 1 damaged line",
        "2026-01-01 00:00 to now, skill",
    ):
        assert text.count(words) == 1
    assert "someone/shop" in text  # enough to tell it from old/shop
    source = (rig.home / "submetrics.html").read_text() + json.dumps(unpacked(rig.home / "submetrics.html"))
    assert str(rig.home) not in source
    assert "/home/someone" not in source


def test_the_chart_has_the_writers_days_with_their_gaps(show):
    lines = [call("a"), call("b", skill="plan", day="2026-02-10"), call("c", model="unheard-of", day="2026-02-11")]
    page = show(lines, env={"TZ": "AAA-13"})
    assert page.evaluate(f"{CHART}.data.labels") == [f"2026-02-{day:02}" for day in range(8, 13)]
    assert dict(page.evaluate(f"{CHART}.data.datasets.map(set => [set.label ?? 'unpriced', set.data])")) == {
        "review": [1, None, None, None, 0],
        "plan": [None, None, None, 1, None],
        "unpriced": [None, None, None, None, 0],
    }
    bar = page.evaluate(f"{CHART}.getDatasetMeta(0).data[0].getCenterPoint()")
    page.hover("canvas", position=bar)
    assert wait_until(lambda: page.evaluate(f"{CHART}.tooltip.title")) == ["2026-02-08: $1.00"]
    page.click("canvas", position=bar)
    expect(page.locator("h1")).to_have_text("2026-02-08")
    assert column(page, "sessions", "Started") == ["2026-02-08 01:00"]


def test_years_of_calls_are_drawn_by_month(show):
    page = show([call("a", day="2024-12-31"), call("b", day="2026-02-01"), call("c", day="2026-02-28")])
    assert page.evaluate(f"{CHART}.data.datasets[0].data") == [1, *[None] * 13, 2]


def test_a_skill_leads_to_its_sessions_then_to_a_tree_of_calls_and_back(show):
    page = show(
        [
            call("child", 4_000_000, parent_agent_id="parent", duration_ms=5_000),
            call("other", 2_000_000, skill="plan", duration_ms=8_000),
            call("parent", duration_ms=9_000),
            call("elsewhere", skill="plan", session="t"),
        ]
    )
    follow(page, "skills", "review")
    assert column(page, "sessions", "Cost") == ["$5.00"]
    follow(page, "sessions", "s")
    assert page.locator(".description").all_text_contents() == ["parent", "child", "other"]
    assert page.locator(".child .description").all_text_contents() == ["child"]
    assert page.locator(".chosen .description").all_text_contents() == ["parent", "child"]
    assert column(page, "calls", "With children") == ["$5.00", "", ""]
    page.get_by_role("button", name="Cost").click()
    assert page.locator(".description").all_text_contents() == ["other", "parent", "child"]
    page.go_back()
    expect(page.locator("h1")).to_have_text("review")
    follow(page, "sessions", "s")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#cost .value")).to_have_text("$8.00")


def test_the_keyboard_sorts_and_the_unpriced_stay_last(show):
    page = show([call("a", skill="a", model="unheard-of"), call("b", 9_000_000, skill="b"), call("c", skill="c")])
    for title, order, direction in [("Cost", "cba", "ascending"), ("Skill", "abc", "ascending")]:
        page.locator("#skills").get_by_role("button", name=title).press("Enter")
        assert column(page, "skills", "Skill") == list(order)
        assert page.text_content(f"#skills [aria-sort={direction}]") == title


def test_long_tables_are_paged_and_sort_as_a_whole(show):
    page = show([call(f"a{number}", 10_000 * number, session=f"s{number}") for number in range(1, 2001)])
    assert column(page, "sessions", "Cost")[::11] == ["$20.00", "$19.89"]
    page.locator("#sessions").get_by_role("button", name="Last").click()
    assert page.text_content("#sessions .pager span") == "1,993–2,000 of 2,000"
    follow(page, "sessions", "s1")
    page.go_back()
    expect(page.locator("#sessions .pager span")).to_have_text("1,993–2,000 of 2,000")
    page.locator("#sessions").get_by_role("button", name="Cost").click()
    assert column(page, "sessions", "Cost")[0] == "$0.010"


def test_users_text_stays_text(show):
    texts = ["</script><script>alert(1)", "<!--<script>", "<img src=x onerror=alert(1)>", "__proto__", "$data ${style}"]
    page = show([call(text, skill=text, project=text.replace("/", "")) for text in texts])
    assert column(page, "skills", "Skill") == texts
    assert column(page, "projects", "Project") == [text.replace("/", "") for text in texts]
    follow(page, "skills", "__proto__")
    assert page.text_content("#cost .value") == "$1.00"
    follow(page, "sessions", "s")
    assert page.locator(".description").all_text_contents() == texts
    assert page.locator("img, main script").count() == 0


def test_a_phone_never_scrolls_sideways(show, page):
    page.set_viewport_size({"width": 320, "height": 700})
    long = "w" * 200
    show([call(long, 10**10, skill=long, project=long, session=long), call("b", session=long, parent_agent_id=long)])
    fits = (
        "[document.documentElement, ...document.querySelectorAll('.table')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    for card in ("skills", "projects", "sessions"):
        assert page.evaluate(fits)
        follow(page, card, long)
    assert page.evaluate(fits)


@pytest.mark.skipif(FIREFOX is not None, reason="Playwright cannot set Firefox's colour scheme")
def test_page_and_chart_follow_the_colour_scheme(show):
    page = show([call("a")])
    colours = f"[getComputedStyle(document.body).backgroundColor, {CHART}.options.scales.y.grid.color]"
    light = page.evaluate(colours)
    page.emulate_media(color_scheme="dark")
    wait_until(lambda: not set(page.evaluate(colours)) & set(light))
    page.emulate_media(color_scheme="light")


def test_the_page_is_private_even_over_an_older_file(rig):
    write_log(rig, [call("a")])
    path = rig.home / "out.html"
    path.touch(0o644)
    assert rig.run("html", "-o", "out.html").stdout == f"{path}\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "default-src 'none'" in path.read_text()


def test_a_dash_means_standard_output(rig):
    write_log(rig, [call("a")])
    assert rig.run("html", "-o", "-").stdout.endswith("</html>\n")
    assert not (rig.home / "-").exists()


def test_a_log_is_never_overwritten(rig):
    write_log(rig, [call("a")])
    named = shutil.copy(rig.log, rig.home / "named.jsonl")
    (rig.home / "link").symlink_to(named)
    assert "is a log" in rig.run("html", "-o", rig.log, code=1).stderr
    assert "is a log" in rig.run("html", "-f", named, "-o", "link", code=1).stderr
    assert named.read_text() == rig.log.read_text() == json.dumps(call("a")) + "\n"


@pytest.mark.parametrize(("lines", "words"), [([], "submetrics backfill"), ([call("a")], "Did you mean review?")])
def test_with_nothing_to_show_the_page_says_so_and_replaces_the_old_one(rig, show, lines, words):
    show([call("old")])
    page = show(lines, "--skill", "reveiw")
    assert (page.text_content("h1"), words in page.inner_text("main")) == ("Nothing to show", True)


def test_a_call_that_was_resumed_on_a_later_day_counts_on_both(page, show):
    show([call("a"), call("a", 2_000_000, day="2026-02-08", part=2)])
    assert page.evaluate(f"{CHART}.data.datasets[0].data") == [1, 2]
    assert page.text_content("#cost .value") == "$3.00"
    page.evaluate("location.hash = 'day=2026-02-07'")
    expect(page.locator("#cost .value")).to_have_text("$1.00")


def test_the_kinds_are_shown_apart_and_only_subagents_are_calls(page, show):
    show([call("a", prompt_id="p"), call("m", 2_000_000, kind="main", prompt_id="p")])
    assert [column(page, "skills", title) for title in ("Main", "Subagents")] == [["$2.00"], ["$1.00"]]
    assert (page.text_content("#cost .value"), page.text_content("#count .value")) == ("$3.00", "1")


def test_an_address_keeps_its_day_sort_and_page_when_the_page_is_written_again(rig, show):
    lines = [call(f"a{n}", 10_000 * n, session=f"s{n}", day="2026-02-08") for n in range(1, 31)]
    page = show([*lines, call("z", day="2026-02-09")])
    page.locator("#days summary").click()
    follow(page, "days", "2026-02-08")
    for name in ("Cost", "Next"):
        page.locator("#sessions").get_by_role("button", name=name).click()
    before = column(page, "sessions", "Session")
    write_log(rig, [call("earlier", day="2026-01-01", session="new"), *lines])
    rig.run("html")
    page.reload()
    assert (page.text_content("h1"), before[0], column(page, "sessions", "Session")) == ("2026-02-08", "s13", before)


@pytest.mark.parametrize("address", ["day=6", "skill=gone", "colour=red", "skill=plan&session=s", "constructor=x"])
def test_an_address_that_names_nothing_gets_a_note(show, address):
    page = show([call("a"), call("b", skill="plan", session="t")])
    page.evaluate(f"location.hash = '{address}'")
    expect(page.locator("h1")).to_have_text("Not on this page")
    assert "$" not in page.inner_text("main")


def test_back_returns_to_the_same_place_with_its_tables_open(show):
    page = show([call(f"a{n}", session=f"s{n}", day=f"2026-02-{n + 10}") for n in range(12)])
    page.locator("#days summary").click()
    page.locator("#sessions").get_by_role("link", name="s9").scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    follow(page, "sessions", "s9")
    assert (place > 500, page.evaluate("scrollY")) == (True, 0)
    page.go_back()
    expect(page.locator("#days details")).to_have_attribute("open", "")
    assert page.evaluate("scrollY") == place


def test_a_view_warns_only_of_its_own_figures(show):
    page = show([call("a"), call("b", session="t", accuracy="lower_bound"), call("c", session="t", model="unheard-of")])
    for session, has_warnings in (("s", False), ("t", True)):
        follow(page, "sessions", session)
        assert [words in page.inner_text("footer") for words in ("Too low", "unpriced")] == [has_warnings] * 2
        page.go_back()


def test_a_failure_leads_to_its_call_on_its_page_of_the_session(show):
    lines = [call(f"a{n}") for n in range(150)]
    page = show([*lines, call("broken", status="failed"), call("cut", status="interrupted")])
    colours = page.locator("#count .status").evaluate_all("all => all.map(one => getComputedStyle(one).color)")
    assert len(set(colours)) == 2
    page.get_by_role("link", name="1 failed").click()
    expect(page.locator("#calls a")).to_have_text(["broken"])
    page.locator("#calls a").click()
    expect(page.locator(".wanted .description")).to_have_text("broken")
    expect(page.locator(".wanted")).to_be_in_viewport()


def test_the_shell_plugins_calls_are_not_said_to_have_succeeded(show):
    assert show([], tail=SHELL_LOG.read_text()).text_content("#count .hint") == "4 of unknown status"


def test_a_phone_shows_whole_numbers_time_and_tokens_and_the_keyboard_opens_a_description(show, page):
    page.set_viewport_size({"width": 320, "height": 700})
    show([call("a", 11_607_670_000, description="a long story " * 100, duration_ms=75_000)])
    follow(page, "sessions", "s")
    assert page.locator(".value .figure").evaluate_all("all => all.every(one => one.offsetHeight < 40)")
    assert all(words in page.inner_text("#calls") for words in ("$11,607.67", "Time 1m 15s", "Tokens 11.6B"))
    summary = page.locator("#calls summary")
    assert page.locator(".description").evaluate("one => one.scrollHeight > one.clientHeight")
    summary.press("Enter")
    assert summary.evaluate("one => one.scrollHeight <= one.clientHeight && one.clientHeight > 500")
    expect(page.locator(".narrow .timeline")).to_be_visible()


def test_the_next_page_of_a_session_starts_at_its_top_and_names_the_parent(show):
    page = show([call("the lead", duration_ms=9000), *(call(f"a{n}", parent_agent_id="the lead") for n in range(250))])
    follow(page, "sessions", "s")
    page.locator("#calls").get_by_role("button", name="Next").click()
    expect(page.locator(".context")).to_have_text("Continued under the lead")
    expect(page.locator(".context")).to_be_in_viewport()


def test_people_and_branches_have_tables_and_a_file_is_no_person(rig, show):
    other = rig.write(call("b", 2_000_000, session="t", branch="fix"), log=rig.home / "ci.jsonl")
    page = show([call("a", person="desk", branch="main")], "-f", rig.log, "-f", other)
    assert column(page, "people", "Person") == ["(none)", "desk"]
    assert column(page, "sessions", "Who") == ["ci.jsonl", "desk"]
    assert column(page, "branches", "Branch") == ["fix", "main"]


def test_a_call_on_two_models_counts_once_in_a_day(show):
    usage = [{"model": model, "input_tokens": 10**6} for model in ("claude-sonnet-4-5", "flat")]
    page = show([call("a", 2_000_000, usage=usage)])
    assert (column(page, "days", "Calls"), column(page, "models", "Calls")) == (["1"], ["1", "1"])


def test_a_skills_runs_verdict_causes_and_advice_are_the_terminals(rig, show):
    rig.run("demo", "--save", "week.jsonl")
    page = show([], "-f", "week.jsonl")
    assert column(page, "skills", "Last edit")[0] == "-43% cheaper"
    follow(page, "skills", "review")
    skill, why = (rig.json(command, "review", "-f", "week.jsonl", "--scope", "all") for command in ("skill", "why"))
    points = page.evaluate(f"{CHART}.data.datasets[0].data")
    assert [point["y"] for point in points] == [run["cost_usd"] for run in skill["runs"]]
    assert column(page, "versions", "Verdict") == ["", skill["rows"][1]["verdict"]]
    assert column(page, "causes", "Cost") == [cells.dollars(row["cost_usd"]) for row in why["rows"][:10]]
    assert [each["evidence"] in page.inner_text("#advice") for each in why["advice"]] == [True] * 3
    assert column(page, "facts", "Models") == ["opus", "opus, sonnet"]
    assert all(
        day in rig.run("skill", "review", "-f", "week.jsonl").stdout for day in column(page, "facts", "First run")
    )
    page.locator("#versions canvas").click(
        position=page.evaluate(f"{CHART}.getDatasetMeta(0).data[0].getCenterPoint()")
    )
    expect(page.locator("h1")).to_have_text("Add coupons to the checkout")
    assert (page.locator(".description").first.text_content(), page.locator(".stroke:visible").count()) == (
        "turn 1",
        11,
    )


def test_a_session_has_its_title_or_what_stands_in_and_its_resume_command(show):
    text = "<b>Fix</b> `taxes`"
    page = show([call("m", 2_000_000, kind="main", title=text, session="it's"), call("a", session="t", branch="fix")])
    assert column(page, "sessions", "Title") == [text, "fix · review"]
    follow(page, "sessions", text)
    assert page.text_content("#resume code") == "claude --resume 'it'\"'\"'s'"
    assert page.title() == f"{text} · submetrics"


def test_search_finds_what_the_terminal_finds_and_stays_in_the_address(rig, show):
    usage = [{"model": model, "input_tokens": 10**6} for model in ("claude-sonnet-4-5", "flat")]
    page = show(
        [
            *(call(f"a{n:07}f", 1000, description=f"look at part {n}", session=f"s{n % 50}") for n in range(4500)),
            call("a1111111f", 2_000_000, description="Read the CAFÉ menu", branch="fix/tax", usage=usage),
            call("main-33333333f", kind="main", session="beef0000-1", title="Add coupons", description=None),
            call("a4444444f", 3_000_000, session="beef0000-1", skill="plan", description=None, subagent_type="Explore"),
        ]
    )
    for text in ("menu cafe\u0301", "tax", "coupons", "PLAN", "explore", "beef", "33333333", "main-33333333f", "a111"):
        page.fill("#search", text)
        expect(page.locator("h1")).to_have_text(f"Search for “{text}”")
        calls, sessions = (
            rig.json(command, "--search", text, "--sort", "cost")["rows"] for command in ("log", "sessions")
        )
        assert column(page, "calls", "Cost") == [cells.dollars(row["cost_usd"]) for row in calls]
        assert column(page, "sessions", "Cost") == [cells.dollars(row["cost_usd"]) for row in sessions]
    for text in ("main", "turn", "a1"):
        page.fill("#search", text)
        expect(page.locator("main")).to_contain_text(f"here matches “{text}”")
    page.fill("#search", "part 4321")
    expect(page.locator("#calls a")).to_have_text(["look at part 4321"])
    expect(page.locator("#search")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_be_focused()
    page.reload()
    assert page.input_value("#search") == "part 4321"
    page.click("#calls a")
    expect(page.locator(".wanted .description")).to_have_text("look at part 4321")
    page.go_back()
    page.go_back()
    expect(page.locator("h1")).to_have_text("What was spent")
    assert page.input_value("#search") == ""


def test_old_addresses_open_the_same_view_after_the_log_has_grown(rig, show):
    lines = [
        call("a1234567first", session="0a0b0c0d-1", branch="fix"),
        call("b", 2_000_000, project="/x/blog", skill=None),
    ]
    page = show(lines, tail=SHELL_LOG.read_text())
    views = {}
    for card, name in [("projects", "shop"), ("sessions", "0a0b0c0d"), ("calls", "a1234567first"), ("branches", "fix")]:
        page.locator(f"#{card}").get_by_role("link", name=name, exact=True).first.click()
        expect(page.locator("#trail a")).to_be_visible()
        views[page.url] = page.text_content("#cost .value"), page.locator(".wanted .description").all_text_contents()
        go(page, "")
    lines += [
        call("a1234567second", 0, session="0a0b0c0d-1", project="/else/where"),
        call("c", 4_000_000, session="0a0b0c0d-2", project="/home/someone/old/shop"),
        call("d", 8_000_000, session="u", project="/srv/someone/shop"),
        call("e", 16_000_000, session="v", project="shop", person="colleague"),
    ]
    write_log(rig, lines, SHELL_LOG.read_text())
    rig.run("html")
    for address, view in views.items():
        go(page, address)
        assert (page.text_content("#cost .value"), page.locator(".wanted .description").all_text_contents()) == view
    for address, words in [("project=shop", "4 projects"), ("session=0a0b0c0d", "2 sessions")]:
        go(page, address)
        assert f"means {words}, and this counts them all" in page.inner_text("hgroup")


def test_a_projects_name_means_the_same_in_an_address_and_to_the_command(rig, show):
    paths = [
        "/a/wks/cli",
        "/a/old/cli",
        "/a/x/shop",
        "/b/x/shop",
        "/c/shop",
        "shop",
        "/a/y/z",
        "/b/y/z",
        "C:\\p\\z",
        None,
    ]
    page = show([call(f"a{n}", 2**n * 10**6, project=path) for n, path in enumerate(paths)])
    costs = dict(zip(column(page, "projects", "Project"), column(page, "projects", "Cost"), strict=True))
    assert {"wks/cli", "shop (redacted)", "(none)"} < costs.keys()
    assert len(costs) == len(paths)
    for name, cost in {**costs, "shop": "$60.00", "x/shop": "$12.00"}.items():
        assert (name, cells.dollars(rig.json("--project", name)["total"]["cost_usd"])) == (name, cost)
        go(page, f"project={name}")
        assert page.text_content("#cost .value") == cost


@pytest.mark.parametrize(
    ("address", "cost", "opened"),
    [
        ("session=0a0b0c0d", "$3.00", 0),
        ("session=0a0b0c0d&call=12345678", "$3.00", 1),
        ("session=0a0b0c0d-1&open=12345678", "$3.00", 1),
        ("call=12345678", "$3.00", 1),
        ("skill=(none)", "$2.00", 0),
        ("skill=", "$2.00", 0),
        ("person=(none)&branch=(none)&pr=(none)", "$7.00", 0),
    ],
)
def test_what_a_table_shows_works_in_an_address(show, address, cost, opened):
    own = {"session": "0a0b0c0d-1"}
    page = show(
        [call("main-123456789", kind="main", **own), call("b", 2_000_000, skill=None, **own), call("c", 4 * 10**6)]
    )
    go(page, address)
    assert (page.text_content("#cost .value"), page.locator(".opened").count()) == (cost, opened)


def test_a_narrowed_view_has_the_terminals_notes(rig, show):
    lines = [
        call("a", accuracy="lower_bound", denied_calls=2),
        call("a", 5, accuracy="lower_bound", part=2, day="2026-02-08"),
        call("b", model="unheard-of", session="t", skill="plan", lacks_lines=True, project="/x/blog"),
        call("m", kind="main", session="t", skill="plan", accuracy="lower_bound"),
    ]
    page = show(lines, tail=SHELL_LOG.read_text())
    shell = json.loads(SHELL_LOG.read_text().splitlines()[0])["session"]
    for field, name in [
        ("skill", "review"),
        ("skill", "plan"),
        ("project", "shop"),
        *(("session", each) for each in ("t", shell)),
    ]:
        go(page, f"{field}={name}")
        told = rig.run("summary", f"--{field}", name, env={"COLUMNS": "999"}).stdout.split("\n\n")[-1]
        wanted = re.sub(r"\S*/config.toml", "config.toml", told).replace("`", "").splitlines()
        assert page.locator("footer p").all_text_contents()[:-1] == wanted
    assert "no main conversation in 1 session" in page.text_content("#cost .hint")
    assert "Nothing stands out" not in page.inner_text("#advice")


def test_failed_and_interrupted_turns_are_counted_and_every_count_is_a_link(show):
    turns = [("p", "completed"), ("p", "failed"), ("q", "interrupted"), ("r", "interrupted")]
    lines = [call(f"m{n}", kind="main", prompt_id=prompt, status=status) for n, (prompt, status) in enumerate(turns)]
    page = show([*lines, call("broken", status="failed"), call("other", status="failed", session="t")])
    assert (page.text_content("#turns .value"), page.text_content("#turns .hint")) == ("3", "1 failed · 2 interrupted")
    assert "main $4.00 (67%)" in page.text_content("#cost .hint")
    page.get_by_role("link", name="2 interrupted").click()
    expect(page.locator("#calls a")).to_have_text(["turn 2", "turn 3"])
    go(page, "session=s")
    page.locator("#count").get_by_role("link", name="1 failed").click()
    expect(page.locator("#calls a")).to_have_text(["broken"])
    page.click("#calls a")
    expect(page.locator(".wanted .description")).to_have_text("broken")
    assert page.locator("#trail > *").count() == 2


def test_an_opened_call_says_what_the_command_says(rig, show):
    rig.run("demo", "--save", "week.jsonl")
    page = show([], "-f", "week.jsonl")
    for scope in ("subagents", "main"):
        wanted = rig.json("log", "-f", "week.jsonl", "--skill", "review", "--scope", scope)["rows"][0]["agent_id"]
        told = " ".join(rig.run("call", wanted, "-f", "week.jsonl", env={"COLUMNS": "200"}).stdout.split())
        go(page, f"call={wanted}")
        facts = dict(zip(*(page.locator(f".opened {tag}").all_text_contents() for tag in ("dt", "dd")), strict=True))
        assert "(version " in facts["Skill"]
        assert [name for name in ("Id", "Skill", "Model", "Tokens") if f"{name} {facts[name]}" not in told] == []
        rows = page.locator(".causes [role=row]").evaluate_all(
            "all => all.map(row => [...row.children].map(one => one.textContent).join(' '))"
        )
        assert f"{' '.join(rows[1:])} Total" in told


def test_the_way_back_keeps_the_sort_page_scroll_and_focus(show):
    page = show([call(f"a{n}", 10_000 * n, session=f"s{n}") for n in range(1, 41)])
    for name in ("Cost", "Next"):
        page.locator("#sessions").get_by_role("button", name=name).click()
    link = page.locator("#sessions").get_by_role("link", name="s20", exact=True)
    link.focus()
    place = page.evaluate("scrollY")
    for come_back in (page.go_back, page.get_by_role("link", name="Overview").click):
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("s20")
        page.reload()
        come_back()
        expect(link).to_be_focused()
        assert (column(page, "sessions", "Session")[0], page.evaluate("scrollY")) == ("s13", place)


def test_the_keyboard_can_skip_to_any_card(show):
    page = show([call("a")])
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.locator("#skips").get_by_role("link", name="Sessions").press("Enter")
    expect(page.locator("#sessions h2")).to_be_focused()
    assert "#" not in page.url


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize(("address", "count"), [("", 25), ("session=s", 201)])
def test_next_stays_under_the_mouse(show, page, width, address, count):
    page.set_viewport_size({"width": width, "height": 700})
    show([call(f"a{n}", 1000 * n, description="word " * (n * 7 % 60)) for n in range(count)])
    go(page, address)
    button = page.locator("#calls").get_by_role("button", name="Next")
    page.locator("#calls .call").nth(count // 5).scroll_into_view_if_needed()
    button.hover()
    box = button.bounding_box()
    for _ in range(3):
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        assert button.bounding_box() == pytest.approx(box, abs=1)
    assert page.text_content("#calls .pager span") == f"{count}–{count} of {count}"


def test_a_narrow_window_sorts_by_any_column_and_keeps_a_paths_end(show, page):
    page.set_viewport_size({"width": 390, "height": 700})
    long = "feature/" + "long-" * 40 + "/the-end"
    show([call("a", 2_000_000, duration_ms=1000, branch=long, skill="word " * 99), call("b", duration_ms=9000)])
    page.locator("#calls select").select_option("-Time")
    page.reload()
    assert (page.locator("#calls a").all_text_contents(), page.input_value("#calls select")) == (["b", "a"], "-Time")
    cut = page.locator("#branches .path > *").evaluate_all("all => all.map(one => one.scrollWidth > one.clientWidth)")
    assert cut == [True, False]
    assert page.locator("#skills .clamped").first.evaluate("one => getComputedStyle(one).webkitLineClamp") == "3"


def test_hebrew_around_a_latin_word_reads_from_the_right(show):
    first, last = "\u05d0\u05d1\u05d2", "\u05d3\u05d4\u05e9"
    text = f"{first} API {last}"
    page = show([call("a", description=text, skill=text, branch=text), call("m", kind="main", title=f"Fix: {text}")])
    in_order = """([first, last]) => {
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
        while (walker.nextNode()) {
            const node = walker.currentNode, range = new Range();
            const box = (word) => {
                range.setStart(node, node.data.indexOf(word)), range.setEnd(node, node.data.indexOf(word) + 1);
                return range.getBoundingClientRect();
            };
            if (!node.data.includes(last) || !box(last).width || box(first).top !== box(last).top) continue;
            found.push(box(first).left > box(last).left);
        }
        return found;
    }"""
    for address in ("", f"skill={text}", f"skill={text}&session=s&call=a"):
        go(page, address)
        found = page.evaluate(in_order, [first, last])
        assert (len(found) > 3, set(found)) == (True, {True})


def test_one_expensive_run_does_not_flatten_the_chart_of_versions(show):
    costs = [("old", 1_000_000)] * 6 + [("new", 600_000)] * 6 + [("new", 90_000_000)]
    page = show(
        [call(f"a{n}", tokens, prompt_id=f"p{n}", skill_version=name) for n, (name, tokens) in enumerate(costs)]
    )
    follow(page, "skills", "review")
    assert page.evaluate(f"{CHART}.scales.y.max") < 2
    assert page.evaluate(f"{CHART}.data.datasets[2].data[3].y") == page.evaluate(f"{CHART}.scales.y.max")  # its line
    assert "1 run above the chart, at up to $90.00" in page.inner_text("#versions")
    assert column(page, "versions", "Per run") == ["$1.00", "$13.37"]


def test_a_large_page_says_where_to_find_the_causes_that_it_leaves_out(show, monkeypatch):
    monkeypatch.setattr("submetrics_cli.page.details.MOST_WITH_CAUSES", 1)
    page = show([call("large", 9_000_000), call("plain"), call("latest", day="2026-02-08")])
    for name in ("large", "plain", "latest"):
        go(page, f"call={name}")
        assert ("submetrics call ID" in page.inner_text(".opened")) == (name == "plain")


def test_the_limits_are_drawn_window_by_window_and_only_for_a_subscriber(show, rig):
    lines = [call("a")]
    assert show(lines).locator("#limits").count() == 0
    now = time.time()
    store(rig, sample(now - 9 * HOUR, 100, now - 8 * HOUR))
    store(rig, *(sample(now - ago, percent, now + HOUR) for ago, percent in ((900, 30), (40, 50))))
    page = show(lines)
    assert "2 five-hour windows, with a peak of 100%. 1 window ran out." in page.inner_text("#limits")
    drawn = page.evaluate("Chart.getChart(document.querySelector('#limits canvas')).data.datasets[0].data")
    assert [point["y"] for point in drawn] == [100, 100, None, 30, 50, 50, None]
