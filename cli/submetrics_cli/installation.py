"""The names under which we are installed, and how others can start this very program."""

import os
import sys

from submetrics_client.environment import surroundings
from submetrics_collector.context import Context

NAME = "subagent-metrics"
MARKETPLACE = "submetrics"
PLUGIN = f"{NAME}@{MARKETPLACE}"
HOOK_PROGRAM = "submetrics-hook"
START_DAEMON = "Run `submetrics setup`, or with no systemd or launchd `submetrics daemon`."


def own_context() -> Context:
    return Context(**surroundings())


def program() -> list[str]:
    script = sys.argv[0]
    is_script = os.path.basename(script) == "submetrics"
    return [os.path.abspath(script)] if is_script else [sys.executable, "-m", "submetrics_cli"]
