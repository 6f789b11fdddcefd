"""A SQLite index of some logs, so that a report reads only what is new. No answer depends on it."""
