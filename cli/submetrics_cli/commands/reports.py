"""The commands that print a report."""

import dataclasses
from typing import TYPE_CHECKING

import click

from ..options import filter_options, format_option, limit_option, named_files

if TYPE_CHECKING:
    from submetrics_ledger.filters import Filters

KEYS = ("skill", "project", "session", "model", "type", "day", "source")
report_format = format_option("json", "csv")


@click.command()
@click.option("--by", type=click.Choice(KEYS), default="skill", show_default=True)
@report_format
@limit_option
@filter_options
def summary(by: str, form: str, limit: int | None, filters: "Filters") -> None:
    """Show calls, tokens and dollars by a key.

    Example: submetrics summary --by project --since 7d
    """
    from ..reports import output, selection, summary

    chosen = selection.select(named_files(), filters)
    output.show(summary.report(chosen, by, limit, form), chosen, form)


@click.command()
@click.option("--sort", type=click.Choice(["time", "cost"]), default="time", show_default=True)
@report_format
@limit_option
@filter_options
def log(sort: str, form: str, limit: int | None, filters: "Filters") -> None:
    """Show the latest calls, or the dearest.

    Example: submetrics log --sort cost --since today
    """
    from ..reports import log, output, selection

    chosen = selection.select(named_files(), filters)
    output.show(log.report(chosen, sort, limit, form), chosen, form)


@click.command()
@report_format
@limit_option
@filter_options
def sessions(form: str, limit: int | None, filters: "Filters") -> None:
    """List the sessions, latest first.

    Example: submetrics sessions --project .
    """
    from ..reports import output, selection, sessions

    chosen = selection.select(named_files(), filters)
    output.show(sessions.report(chosen, limit, form), chosen, form)


@click.command()
@click.argument("wanted", metavar="ID")
@report_format
@filter_options
def session(wanted: str, form: str, filters: "Filters") -> None:
    """Show one session as a tree, with a timeline. The start of its ID will do.

    Example: submetrics session last
    """
    from ..reports import output, selection, session

    chosen = selection.select(named_files(), filters)
    output.show(session.report(chosen, wanted), chosen, form)


@click.command()
@click.argument("name")
@report_format
@limit_option
@filter_options
def skill(name: str, form: str, limit: int | None, filters: "Filters") -> None:
    """Show one skill: each version beside the one before, and its calls.

    Example: submetrics skill review
    """
    from ..reports import output, selection, skill

    if filters.skill not in (None, name):
        raise click.UsageError("NAME and --skill name different skills")
    chosen = selection.select(named_files(), dataclasses.replace(filters, skill=name))
    output.show(skill.report(chosen, limit, form), chosen, form)
