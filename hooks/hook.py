"""The plugin's entry point. It stays a stub because Python caches only what is imported."""

import gc
import os
import sys

gc.disable()  # the process is too short-lived to gain from it
sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "client"))

from submetrics_client.hook import main  # noqa: E402

main()
