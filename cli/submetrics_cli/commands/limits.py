import click

from submetrics_ledger.scopes import Scope

from ..options import file_option, format_option, named_files, the_log


@click.command()
@click.option(
    "--by",
    type=click.Choice(["skill", "project", "session", "model"]),
    default="skill",
    show_default=True,
    help="What to share the points among.",
)
@click.option("--since", metavar="TIME", help="List the windows from this local time on: 2026-02-07, 7d, monday.")
@format_option("json")
@file_option
def limits(by: str, since: str | None, form: str) -> None:
    """Show what used a subscription's five-hour and weekly limits.

    Example: submetrics limits --by project --since 7d
    """
    import time

    from submetrics_collector.log.windows import LENGTHS, current, windows_in
    from submetrics_ledger.filters import Filters
    from submetrics_ledger.moments import moment
    from submetrics_ledger.plan_use import uses_of

    from ..open_work import open_calls
    from ..reports import limits
    from .reading import select

    places, start, now = the_log(), moment(since) if since else None, time.time()
    every = windows_in(places.samples)
    wanted = list(current(every, now).values()) if start is None else [each for each in every if each.resets_at > start]
    uses = []
    if wanted:
        logged = select(named_files(), Filters(), Scope.ALL).logged
        # The other windows of that time also teach the rate, and show what was another account's.
        earliest = min(each.began for each in wanted)
        teaching = [each for each in every if each.resets_at > earliest]
        found = uses_of(teaching, logged, open_calls(places, logged.table.prices))
        uses = [each for each in found if each.window in wanted]
    if start is None:
        uses.sort(key=lambda each: LENGTHS[each.window.kind])
    limits.show(uses, every, by, form, is_history=start is not None)
