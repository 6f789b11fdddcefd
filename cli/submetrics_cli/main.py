"""The `submetrics` command and its list of subcommands."""

import errno
from typing import Any

import click

from submetrics_client import __version__
from submetrics_ledger.errors import UserError

from .commands.backfill import backfill
from .commands.daemon import daemon
from .commands.demo import demo
from .commands.doctor import doctor
from .commands.service import service
from .options import file_option


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(str(error)) from error


@click.group(
    cls=Commands,
    commands=[backfill, daemon, demo, doctor, service],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="submetrics")
@file_option
def main() -> None:
    """See what Claude Code's subagents spend, by skill, project and session."""
