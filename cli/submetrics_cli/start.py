"""The program's entry point. Claude Code runs `statusline` every few seconds, so that does not wait for click."""

import sys

from submetrics_client import ON_WINDOWS


def main() -> None:
    if sys.platform == "win32":
        sys.exit(ON_WINDOWS)
    if sys.argv[1:] == ["statusline"]:
        from .statusline import main as print_status_line

        print_status_line()
    else:
        from .garbage import collect_garbage_rarely

        collect_garbage_rarely()
        from .main import main as run_command

        run_command(prog_name="submetrics")
