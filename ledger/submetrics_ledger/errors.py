class UserError(Exception):
    """A mistake in a file or an argument. The message names the cause, and is all that the user sees."""
