"""`submetrics export --otlp`. Nothing else in the product opens a network connection."""
