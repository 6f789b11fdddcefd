"""The checks behind `submetrics doctor`."""
