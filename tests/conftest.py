import pytest
from hypothesis import settings

pytest.register_assert_rewrite("rig")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"no test may be skipped here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """This also covers the hooks that Claude Code ran, and the daemon."""
    result = yield
    if rig := item.funcargs.get("rig"):
        rig.assert_no_crash()
    return result


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Code that a test runs in its own process must not find the real home either."""
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in ("CLAUDE_CONFIG_DIR", "SUBMETRICS_LOG", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def rig(scratch_home):
    from rig import Rig

    return Rig(scratch_home)
