"""The plugin's entry point. It stays a stub because Python caches only what is imported."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "client"))

from submetrics_client.hook import main

main()
