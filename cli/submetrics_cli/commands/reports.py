"""The commands that print a report."""

import dataclasses
from typing import TYPE_CHECKING

import click

from submetrics_ledger.scopes import Scope

from ..options import filter_options, format_option, limit_option, named_files, per_option

if TYPE_CHECKING:
    from submetrics_ledger.filters import Filters

KEYS = (  # the ledger's, which would be slow to import for --help
    *("skill", "project", "session", "person", "model", "model-id", "type", "status"),
    *("day", "week", "month", "source", "kind", "branch", "pr"),
)
sort_option = click.option(
    "--sort",
    type=click.Choice(["time", "cost"]),
    default="time",
    show_default=True,
    help="The latest or the most expensive first.",
)
search_option = click.option(
    "--search", metavar="TEXT", help="Only what has all these words in its title, description, skill, branch or id."
)
report_format = format_option("json", "csv")


@click.command()
@click.option(
    "--by",
    type=click.Choice(KEYS),
    multiple=True,
    default=["skill"],
    show_default=True,
    help="What a row is. Repeat it to combine keys.",
)
@report_format
@limit_option
@filter_options
def summary(by: tuple[str, ...], form: str, limit: int | None, scope: Scope, filters: "Filters") -> None:
    """Show what was spent, by skill or by another key.

    Example: submetrics summary --by week --by skill --since 30d
    """
    from ..reports import output, summary
    from .reading import select

    chosen = select(named_files(), filters, scope)
    output.show(summary.report(chosen, list(dict.fromkeys(by)), limit, form), chosen, form)


@click.command()
@sort_option
@search_option
@report_format
@limit_option
@filter_options
def log(sort: str, form: str, limit: int | None, scope: Scope, filters: "Filters") -> None:
    """Show the latest calls, or the most expensive.

    Example: submetrics log --sort cost --since today
    """
    from ..reports import log, output
    from .reading import select

    chosen = select(named_files(), filters, scope)
    output.show(log.report(chosen, sort, limit, form), chosen, form)


@click.command()
@sort_option
@search_option
@report_format
@limit_option
@filter_options
def sessions(sort: str, form: str, limit: int | None, scope: Scope, filters: "Filters") -> None:
    """List the latest sessions, or the most expensive.

    Example: submetrics sessions --project .
    """
    from ..reports import output, sessions
    from .reading import select

    chosen = select(named_files(), filters, scope)
    output.show(sessions.report(chosen, sort, limit, form), chosen, form)


@click.command()
@click.argument("wanted", metavar="ID")
@report_format
@filter_options
def session(wanted: str, form: str, scope: Scope, filters: "Filters") -> None:
    """Show one session as a tree, with a timeline.

    ID is the start of its id, or last.

    Example: submetrics session last
    """
    from ..reports import output, session
    from .reading import select

    chosen = select(named_files(), filters, scope)
    output.show(session.report(chosen, wanted), chosen, form)


@click.command()
@click.argument("wanted", metavar="ID")
@report_format
@filter_options
def call(wanted: str, form: str, scope: Scope, filters: "Filters") -> None:
    """Show all that is known of one call.

    ID is the start of its id, as `submetrics log` shows it.

    Example: submetrics call a63af229
    """
    from ..reports import call, output
    from .reading import select

    chosen = select(named_files(), filters, scope)
    output.show(call.report(chosen, wanted), chosen, form)


@click.command()
@click.argument("name")
@per_option
@report_format
@limit_option
@filter_options
def skill(name: str, per: str, form: str, limit: int | None, scope: Scope, filters: "Filters") -> None:
    """Show whether an edit made a skill cheaper.

    Example: submetrics skill review
    """
    from ..reports import output, skill
    from .reading import select

    if filters.skill not in (None, name):
        raise click.UsageError("NAME and --skill name different skills")
    chosen = select(named_files(), dataclasses.replace(filters, skill=name), scope)
    output.show(skill.report(chosen, limit, form, per_session=per == "session"), chosen, form)


@click.command()
@click.argument("name", metavar="[SKILL]", required=False)
@click.option("--call", "call_id", metavar="ID", help="Only this call. The start of its id will do.")
@click.option("--tool", metavar="NAME", help="List this tool's most expensive files, commands or calls.")
@click.option("--opening", is_flag=True, help="List the parts of the opening prompt, and whether they were used.")
@report_format
@limit_option
@filter_options
def why(
    name: str | None,
    call_id: str | None,
    tool: str | None,
    opening: bool,
    form: str,
    limit: int | None,
    scope: Scope,
    filters: "Filters",
) -> None:
    """Show why something costs what it does, and what to change.

    Example: submetrics why review --since 7d
    """
    from ..reports import items, output, why
    from ..reports.call import find_call
    from .reading import select

    if name is not None and filters.skill not in (None, name):
        raise click.UsageError("SKILL and --skill name different skills")
    chosen = select(named_files(), dataclasses.replace(filters, skill=name or filters.skill), scope)
    if tool is not None and opening:
        raise click.UsageError("give either --tool or --opening")
    if call_id is not None and (opening or tool is not None):
        chosen = dataclasses.replace(chosen, chosen=find_call(chosen.chosen, call_id)[0])
    if tool is not None:
        report = items.of_tool(chosen, tool, limit, form)
    else:
        report = items.of_opening(chosen, limit, form) if opening else why.report(chosen, call_id, limit, form)
    output.show(report, chosen, form)
