"""Stores the limits that display.js was given: `sample.py SESSION SINCE NOW JSON`, with times in milliseconds."""

import json
import os
import sys

sys.path.extend(f"{os.path.dirname(os.path.abspath(__file__))}/../{folder}" for folder in ("client", "collector"))

from submetrics_client.environment import log_path
from submetrics_collector import clock
from submetrics_collector.log import outsiders, windows
from submetrics_collector.log.places import Places

session, since, now, given = sys.argv[1:]
limits = {each["kind"]: (each.get("percentUsed"), clock.seconds(each.get("resetsAt"))) for each in json.loads(given)}
path = Places(log_path()).samples
windows.note(path, windows.sample_of(int(now) / 1000, session, limits, is_fresh=True))
outsiders.note(path, int(since) / 1000, session, has_limits=bool(limits))
