"""The `submetrics` command and its list of subcommands."""

import io
import os
import sys
from typing import Any

import click

from submetrics_client import __version__
from submetrics_ledger.errors import UserError

from .commands.backfill import backfill
from .commands.compare import compare
from .commands.daemon import daemon
from .commands.demo import demo
from .commands.doctor import doctor
from .commands.experiment import try_
from .commands.export import export
from .commands.html import html
from .commands.limits import limits
from .commands.reports import call, log, session, sessions, skill, summary, why
from .commands.service import service
from .commands.setup import setup
from .commands.statusline import statusline
from .commands.top import top
from .log_settings import current_folder, log_named_in
from .options import file_option
from .terminal import drop_output, printable


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.NoSuchOption:  # a bare `submetrics` takes the options of `summary`
            return super().parse_args(ctx, ["summary", *args])

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader has all that it wanted
            drop_output()
        except (UserError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(
    cls=Commands,
    commands=[
        backfill,
        call,
        compare,
        daemon,
        demo,
        doctor,
        export,
        html,
        limits,
        log,
        service,
        session,
        sessions,
        setup,
        skill,
        statusline,
        summary,
        top,
        try_,
        why,
    ],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="submetrics")
@file_option
@click.pass_context
def main(context: click.Context) -> None:
    """See what Claude Code spends. With no command, show the summary by skill."""
    # The hook gets the `env` of Claude Code's settings. What serves all projects must not follow one project's.
    folder = None if context.invoked_subcommand in ("setup", "service") else current_folder()
    if not os.environ.get("SUBMETRICS_LOG") and (log := log_named_in(folder)):
        os.environ["SUBMETRICS_LOG"] = log
    if context.invoked_subcommand is None:
        summary.invoke(summary.make_context("summary", [], context))
