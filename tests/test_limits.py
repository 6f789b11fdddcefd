"""A subscription's limits: storing samples, sharing out their rises, and the budget."""

import json
import random
import statistics
import time
from pathlib import Path

import pytest

from rig import line, picked
from submetrics_client import connection
from submetrics_collector.clock import stamp
from submetrics_collector.log import outsiders, windows
from submetrics_ledger.points import Work, shares_of
from test_statusline import shows, status_line

HOUR = 3600


def sample(when, percent, resets, session="s", week=None, is_fresh=True):
    limits = {"five_hour": (percent, resets), "seven_day": (5, week)}
    return windows.sample_of(when, session, limits, is_fresh=is_fresh)


def simulate(draw, *, sessions=1, grain=0.1, elsewhere=0, reset_at=None, switch_at=None, rate=4, has_stale=False):
    """Three hours of calls whose requests differ in cost and pause. Return the worst error of a skill, and of all."""
    work, events = [], [(draw.uniform(0, 3 * HOUR), None, None, elsewhere / 3) for _ in range(3)]
    for session in map(str, range(sessions)):
        now = draw.uniform(0, 600)
        while now < 3 * HOUR:
            skill, start, dollars = draw.choice("abc"), now, 0
            for number in range(draw.randint(3, 40)):
                now += draw.expovariate(1 / 8)
                cost = draw.lognormvariate(-3.9, 0.6) * (1 + number / 20) / sessions
                cost *= 6 if draw.random() < 0.03 else 0.85  # a miss of the cache
                events.append((now, session, skill, cost * rate))
                dollars += cost
            work.append(Work(skill, session, start, now, dollars))
            now += draw.expovariate(1 / 400)
    seen, truth, used, first = [], {}, {}, None
    for when, session, skill, points in sorted(events, key=lambda each: each[0]):
        is_later = when > (reset_at or switch_at or 9 * HOUR)
        resets = (reset_at + 5 * HOUR * is_later) if reset_at else 4 * HOUR + 1800 * is_later
        before = used.setdefault(resets, 0 if reset_at and is_later else 7)
        used[resets] = min(100, before + points)
        truth[skill] = truth.get(skill, 0) + used[resets] - before
        if session and before < 100:
            latest = sample(when + 0.1, used[resets] // grain * grain if used[resets] < 100 else 100, resets, session)
            windows.add(seen, latest)
            if has_stale:
                windows.add(seen, {**(first := first or latest), "time": when + 1, "is_fresh": False})
    shares = shares_of(seen, work)
    assert len(seen) == 1 + bool(reset_at or switch_at)
    assert all(sum(own.points.values()) <= window.percent + 1e-6 for window, own in zip(seen, shares, strict=True))
    errors = [sum(each.points.get(skill, 0) for each in shares) - truth.get(skill, 0) for skill in "abc"]
    return max(map(abs, errors)), abs(sum(errors))


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"sessions": 4},
        {"grain": 1},
        {"grain": 1, "sessions": 4, "elsewhere": 30, "has_stale": True},
        {"elsewhere": 30},
        {"reset_at": 1.5 * HOUR},
        {"rate": 12},
        {"switch_at": 1.5 * HOUR, "sessions": 2},
    ],
    ids=str,
)
def test_the_points_are_near_the_truth(case):
    """docs/limits.md states these errors."""
    draw = random.Random(1)
    of_skills, of_elsewhere = zip(*(simulate(draw, **case) for _ in range(60)), strict=True)
    assert statistics.median(of_skills) < 1
    assert max(sorted(of_skills)[56], sorted(of_elsewhere)[56]) < (6 if "rate" in case else 3.1)


def test_only_a_change_is_stored_and_a_torn_line_costs_only_itself(rig):
    path, now = Path(rig.places.samples), time.time()
    for percent in (10, 10, 9, 11):
        windows.note(str(path), sample(now, percent, now + HOUR))
    windows.note(str(path), sample(now, 90, now - 1))
    path.write_bytes(path.read_bytes() + b'{"time":')
    windows.note(str(path), sample(now, 12, now + HOUR + 1))
    assert [level.percent for each in windows.windows_in(str(path)) for level in each.levels] == [10, 11, 12]
    assert (path.read_bytes().count(b"\n"), path.stat().st_mode & 0o077) == (4, 0)


@pytest.mark.parametrize(
    ("later", "percent"),
    [({"is_fresh": False}, 80), ({}, 3), ({"is_fresh": False, "week": 9e9}, 3)],
    ids=["stale", "reset early", "another account"],
)
def test_a_fall_is_a_new_window_unless_it_is_stale(later, percent):
    seen = []
    windows.add(seen, sample(1, 80, HOUR, week=8e9))
    windows.add(seen, sample(2, 3, HOUR, **{"week": 8e9, **later}))
    assert windows.current(seen, 3)["five_hour"].percent == percent


def test_an_idle_sessions_figure_does_not_undo_an_early_reset():
    seen = []
    for when, (percent, is_fresh) in enumerate([(80, True), (3, True), (80, False), (5, False)]):
        windows.add(seen, sample(when, percent, HOUR, is_fresh=is_fresh))
    assert [[level.percent for level in each.levels] for each in seen] == [[80], [3, 5]]


def test_a_stretch_whose_dollars_seem_to_come_early_keeps_its_points():
    """A turn waits for its subagent, and makes its last request after that."""
    seen, work = [], []
    for run in range(3):
        start = 1000 * (run + 1)
        work += [Work("a", "s", start, start + 80, 0.2), Work("a", "s", start, start + 50, 0.8)]
        for step in range(1, 8):
            windows.add(seen, sample(start + step * 80 / 7, 14 * run + 2 * step, HOUR))
    assert shares_of(seen, work)[0].points == {"a": pytest.approx(42)}


def store(rig, *samples):
    for each in samples:
        windows.note(rig.places.samples, each)


def test_the_report_has_the_open_window_with_running_work_and_since_has_earlier_ones(rig):
    now = time.time()
    session = rig.opened()
    session.now = now - 50
    rig.spend(session.start("running", "[commit] x", "claude-opus-5-6"), 1)
    rig.write(line("done", 200_000, ts=stamp(now - 200)))
    store(rig, sample(now - 9 * HOUR, 100, now - 8 * HOUR))
    store(rig, *(sample(now - ago, percent, now + 2 * HOUR) for ago, percent in ((900, 30), (190, 46), (40, 50))))
    [window] = rig.json("limits")["windows"]
    assert [picked(row, "key", "points") for row in window["rows"]] == [("review", 16), ("commit", 4)]
    assert picked(window, "used_percent", "elsewhere_points", "resets_at") == (50, 30, stamp(now + 2 * HOUR))
    said = " ".join(rig.run("limits").stdout.split())
    assert all(
        words in said for words in ("50% used", "At this pace it runs out at", "review ~16 1 ~16", "elsewhere ~30")
    )
    earlier = rig.json("limits", "--since", "1d", "--by", "model")["windows"]
    assert [picked(each, "used_percent", "ran_out") for each in earlier] == [(100, True), (50, False)]
    assert [picked(row, "key", "points") for row in earlier[1]["rows"]] == [("opus", 20)]
    assert "100% yes" in " ".join(rig.run("limits", "--since", "1d").stdout.split())


def test_a_session_gets_no_points_while_it_pays_with_an_api_key(rig):
    now, path = time.time(), rig.places.samples
    outsiders.note(path, now, "s", has_limits=False)
    assert not Path(path).exists()
    spent = [("mine", "before", 700), ("mine", "key", 500), ("other", "beside", 500), ("mine", "after", 300)]
    rig.write(
        *(line(name, 200_000, session=own, attributed_skill=name, ts=stamp(now - ago)) for own, name, ago in spent)
    )
    store(rig, *(sample(now - ago, used, now + HOUR) for ago, used in ((900, 10), (690, 14), (490, 18), (290, 22))))
    for ago, has_limits in ((800, True), (600, False), (550, False), (400, True)):
        outsiders.note(path, now - ago, "mine", has_limits=has_limits)
    [window] = rig.json("limits")["windows"]
    assert {row["key"]: row["points"] for row in window["rows"]} == {"before": 4, "beside": 4, "after": 4}
    assert Path(path).read_text().count("has_limits") == 2


def test_the_status_line_stores_samples_and_an_idle_session_shows_the_latest(rig):
    def shown(name, percent, resets):
        limits = {"five_hour": {"used_percentage": percent, "resets_at": int(time.time() + resets)}}
        return status_line(rig, rig.session(name), rate_limits=limits)

    assert shown("busy", 52.4, HOUR).startswith("5h 52% · ")
    assert shown("idle", 12, HOUR).startswith("5h 52% · ")
    assert "5h" not in shown("long idle", 99, -60)
    assert [json.loads(raw)["session"] for raw in Path(rig.places.samples).read_text().splitlines()] == ["busy"]


@pytest.mark.parametrize(
    ("tokens", "ttl", "left_s", "words"),
    [
        (200_000, "5m", -1, " · cache expired: the next prompt costs $1.00"),
        (200_000, "1h", 290, " · cache expires in 5 min, then a prompt costs $1.60"),
        (200_000, "5m", 290, ""),
        (49_000, "5m", -1, ""),
    ],
)
def test_the_status_line_tells_of_a_large_cache_that_expires(rig, tokens, ttl, left_s, words):
    cache = {"warm": left_s > 0, "ttl": ttl, "expires_at": int(time.time() + left_s), "recache_tokens_if_cold": tokens}
    assert shows(rig, rig.session(), f"$0.00{words}", prompt_cache=cache, model={"id": "claude-opus-5-6"})


def test_the_share_of_subagents_makes_room_for_the_warning_of_the_cache(rig):
    session = rig.session()
    rig.spend(session.start("a", "x", "claude-opus-5-6"), 1)
    cache = {"warm": False, "ttl": "5m", "recache_tokens_if_cold": 200_000}
    words = "$1.00 · cache expired: the next prompt costs $1.00"
    assert shows(rig, session, words, prompt_cache=cache, model={"id": "claude-opus-5-6"})


@pytest.mark.parametrize(
    ("action", "percent", "resets", "wanted"),
    [
        ("block", 84, HOUR, ["pass", "pass", "pass"]),
        ("warn", 85, HOUR, ["pass", "pass", "pass"]),
        ("block", 85, HOUR, ["block", "pass", "pass"]),
        ("stop", 85, HOUR, ["block", "stop", "pass"]),
        ("stop", 99, -1, ["pass", "pass", "pass"]),
    ],
)
def test_a_percent_limit_holds_for_subagents_until_the_reset(rig, action, percent, resets, wanted):
    rig.budget(five_hour_percent=85, action=action)
    agent = rig.opened().start("a", "x", "claude-opus-5-6")
    for _ in range(2):
        rig.spend(agent, 0.1)
    store(rig, sample(time.time() - 5, percent, time.time() + resets))
    with rig.daemon():
        checks = ({"starts": "call"}, {"caller": "a"}, {})
        replies = [connection.ask(rig.places.log, {"op": "check", "session": "s", **each}, 5) for each in checks]
    assert [each["verdict"] for each in replies] == wanted
    told = replies[0]["message"] or replies[0]["for_user"] or ""
    assert ("until it resets at" in told) == (percent == 85)
