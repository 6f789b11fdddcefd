"""All that we know of Claude Code's events and files. None of it is a documented interface."""
