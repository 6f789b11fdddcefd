"""Reports: from chosen calls to rows, and from rows to a table, JSON or CSV."""
