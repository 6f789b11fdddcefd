"""The log: its fields, the rule for parts, and the one commit that writes it."""
