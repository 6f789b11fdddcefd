"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from submetrics_client.places import Places

Command = TypeVar("Command", bound=Callable[..., Any])


def file_option(command: Command) -> Command:
    """`-f` may stand before or after the command, so both places collect into the context."""

    def collect(context: click.Context, _: click.Parameter, paths: tuple[str, ...]) -> None:
        context.meta.setdefault("files", []).extend(paths)

    text = "The log. Default: $SUBMETRICS_LOG, else ~/.claude/subagent-metrics.jsonl."
    return click.option(
        "-f", "--file", type=click.Path(), multiple=True, expose_value=False, callback=collect, help=text
    )(command)


def named_files() -> list[str]:
    return list(click.get_current_context().meta.get("files", ()))


def the_log() -> Places:
    """For the commands that work on exactly one log."""
    paths = named_files()
    if len(paths) > 1:
        raise click.UsageError("this command takes one log, so give -f once")
    return Places(*paths)
