"""Stores the limits that display.js was given: `sample.py SESSION MILLISECONDS JSON`."""

import json
import os
import sys

sys.path.extend(f"{os.path.dirname(os.path.abspath(__file__))}/../{folder}" for folder in ("client", "collector"))

from submetrics_client.environment import log_path
from submetrics_collector import clock
from submetrics_collector.log import windows
from submetrics_collector.log.places import Places

session, milliseconds, given = sys.argv[1:]
limits = {each["kind"]: (each.get("percentUsed"), clock.seconds(each.get("resetsAt"))) for each in json.loads(given)}
windows.note(Places(log_path()).samples, windows.sample_of(int(milliseconds) / 1000, session, limits, is_fresh=True))
