"""`submetrics top`."""
