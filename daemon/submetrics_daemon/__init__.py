"""The daemon: one writer for the log, and a watch over open sessions."""
