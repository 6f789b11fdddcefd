"""Which sessions are open, and logging what ended in them without an event."""
