"""Opening the logs for the length of a command."""

from contextlib import nullcontext

import click

from submetrics_client.environment import log_path
from submetrics_ledger.filters import Filters
from submetrics_ledger.opening import opened
from submetrics_ledger.prices import Prices
from submetrics_ledger.scopes import Scope

from ..reports.selection import Selection
from ..terminal import printable, progress

WORTH_A_BAR_BYTES = 10_000_000


def select(named: list[str], filters: Filters, scope: Scope, prices: Prices | None = None) -> Selection:
    """The warnings go to standard error."""
    logs = opened(
        named,
        log_path(),
        prices,
        lambda size: progress("Indexing", size) if size > WORTH_A_BAR_BYTES else nullcontext(id),
    )
    found = click.get_current_context().with_resource(logs)
    for words, details in found.warnings:
        click.echo("\n  ".join(map(printable, (words, *details))), err=True)
    return Selection(found, found.logged.filtered(filters).in_scope(scope))
