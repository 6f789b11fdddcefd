"""Options that several commands share."""

import functools
import math
import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from submetrics_client.environment import log_path
from submetrics_collector.log.places import Places
from submetrics_ledger.scopes import Scope

Command = TypeVar("Command", bound=Callable[..., Any])


def file_option(command: Command) -> Command:
    """`-f` may stand before or after the command, so both places collect into the context."""

    def collect(context: click.Context, _: click.Parameter, paths: tuple[str, ...]) -> None:
        context.meta.setdefault("files", []).extend(paths)

    text = (
        "The log. Reports take several, and folders. Default: $SUBMETRICS_LOG, else ~/.claude/subagent-metrics.jsonl."
    )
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
    if paths and os.path.isdir(paths[0]):
        raise click.UsageError("this command takes one log, and not a folder")
    return Places(log_path(*paths))


def the_log_to_write() -> Places:
    """It refuses a file that is no log, before anything is made beside it."""
    from submetrics_collector import files
    from submetrics_collector.log.validity import refuse_if_no_log

    places = the_log()
    for path in filter(os.path.exists, (places.log, places.main.log)):
        with files.open_regular(path) as file:
            refuse_if_no_log(file, path)
    return places


def format_option(*forms: str) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "form",
        type=click.Choice(["table", *forms]),
        default="table",
        show_default=True,
        help="The form of the output.",
    )


def fail_over_option(command: Command) -> Command:
    def fraction(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
        if text is None:
            return None
        try:
            percent = float(text.removesuffix("%"))
        except ValueError:
            percent = math.nan
        if not 0 <= percent < math.inf or (0 < percent < 1 and not text.endswith("%")):  # 0.2 may mean 20%
            raise click.BadParameter("give a percentage, such as 20%")
        return percent / 100

    text = "Fail if a skill costs over this much more."
    return click.option("--fail-over", "limit", metavar="PERCENT", callback=fraction, help=text)(command)


def scope_option(command: Command) -> Command:
    choice = click.Choice(Scope, case_sensitive=False)
    return click.option("--scope", type=choice, default="all", show_default=True, help="Which work to count.")(command)


def per_option(command: Command) -> Command:
    choice = click.Choice(["prompt", "session"])
    return click.option(
        "--per",
        type=choice,
        default="prompt",
        show_default=True,
        help="Count a skill's work for one prompt, or in one session, as a run.",
    )(command)


def limit_option(command: Command) -> Command:
    text = "Show at most this many rows, or all with 0. Default: 20 in a table (10 for skill), else all."
    return click.option("-n", "--limit", type=click.IntRange(0), metavar="ROWS", help=text)(command)


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `-f`, `scope`, and the filters, which it receives as one argument, `filters`."""

    @file_option
    @scope_option
    @click.option("--since", metavar="TIME", help="From this local time on: 2026-02-07, 2026-02, 12h, 7d, 1mo, monday.")
    @click.option("--until", metavar="TIME", help="Up to this time. A day or a month is included.")
    @click.option("--project", metavar="NAME", help="Only this project: its name, its path, or a dot.")
    @click.option("--skill", metavar="NAME", help="Only this skill, or with '(none)' only work without one.")
    @click.option("--model", metavar="NAME", help="Only this model: haiku, or a full id.")
    @click.option("--session", metavar="ID", help="Only this session: the start of its id, or last.")
    @click.option("--branch", metavar="NAME", help="Only this git branch.")
    @click.option("--pr", metavar="NUMBER", help="Only the work for this pull request: 7, or owner/repository#7.")
    @click.option("--type", metavar="NAME", help="Only this type of subagent.")
    @click.option("--status", metavar="NAME", help="Only completed, failed, interrupted or unknown work.")
    @click.option("--person", metavar="NAME", help="Only this person's work, as named by `export --as`.")
    @click.option("--tags-only", is_flag=True, help="Count a call for a skill only if it carries the [tag] itself.")
    @functools.wraps(command)
    def with_filters(since: str | None, until: str | None, **arguments: Any) -> None:
        from submetrics_ledger.filters import BY_NAME, Filters
        from submetrics_ledger.moments import moment

        names = {name: arguments.pop(name) for name in (*BY_NAME, "model", "tags_only")}
        names["search"] = arguments.pop("search", None)  # only some commands have it
        start, end = moment(since) if since else None, moment(until, is_end=True) if until else None
        command(filters=Filters(start, end, **names), **arguments)

    return with_filters
