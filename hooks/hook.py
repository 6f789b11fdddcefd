"""The plugin's entry point. It stays a stub because Python caches only what is imported."""

import gc
import os
import sys

gc.disable()  # the process is too short-lived to gain from it
root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
sys.path[:0] = f"{root}/client", f"{root}/collector"

from submetrics_client.hook import main  # noqa: E402

main()
