"""Reading logs: the typed record, prices, config and the sums behind each report."""
