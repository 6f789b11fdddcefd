"""`submetrics try`. `plan.py` says what to run, `schedule.py` goes through that, and `runner.py` makes one run."""
