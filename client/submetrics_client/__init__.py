"""The hook: it parses its event into a record, sends that to the daemon, and prints a budget's reply.

This is the hot path: standard library only, Python 3.9, and no import that an event does not need.
`typing`, `dataclasses`, `pathlib` and `logging` would each add half of Python's start-up time.
"""

__version__ = "0.20.1"
ON_WINDOWS = "submetrics does not run on native Windows, so please use it and Claude Code inside WSL."
