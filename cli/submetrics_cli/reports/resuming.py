"""The command that takes a session up again in Claude Code."""

import shlex

from ..terminal import printable


def resume_command(session: str | None, folder: str | None = None) -> str | None:
    """People paste it into a shell. So what cannot be shown exactly as it is, or could pass for a flag, is left out."""
    if not session or session.startswith("-") or not _is_safe(session):
        return None
    command = f"claude --resume {shlex.quote(session)}"
    return f"cd {shlex.quote(folder)} && {command}" if folder and folder[0] == "/" and _is_safe(folder) else command


def _is_safe(text: str) -> bool:
    return printable(text) == text and "\\" not in text  # in fish, a backslash can undo the quotes
