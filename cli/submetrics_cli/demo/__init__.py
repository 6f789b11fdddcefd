"""`submetrics demo`."""
