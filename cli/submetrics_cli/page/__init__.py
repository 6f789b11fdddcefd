"""The page that `submetrics html` writes."""
