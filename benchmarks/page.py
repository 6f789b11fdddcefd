"""Writing the page for 100,000 calls, and opening it in Chromium."""

import os
import shutil
import time

from playwright.sync_api import sync_playwright

from .measure import SUBMETRICS, medians, report, scratch, timed
from .samples import write_log

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]


def main() -> None:
    with scratch() as stage, sync_playwright() as playwright:
        path = stage.home / "page.html"
        write_log(stage.log, 100_000)
        timed(stage, [SUBMETRICS, "html", "-o", str(path)])
        report("the size of the page for 100,000 calls", path.stat().st_size / 1e6, "MB")
        environment: dict[str, str | float | bool] = {"HOME": str(stage.home), "PATH": os.defpath}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE, env=environment)

        def opening() -> float:
            with browser.new_page() as page:
                start = time.perf_counter()
                page.goto(path.as_uri())
                page.wait_for_selector("#sessions td")
                return time.perf_counter() - start

        report("opening it", medians(opening, rounds=5)[0], "s", 3)
