import sys

import click

from submetrics_ledger.errors import UserError
from submetrics_ledger.scopes import Scope

from ..options import fail_over_option, format_option, per_option, scope_option
from ..terminal import drop_output, printable

LOG = click.Path(exists=True)


@click.command()
@click.argument("before", type=LOG)
@click.argument("after", type=LOG)
@fail_over_option
@click.option("--skill", metavar="NAME", help="Only this skill.")
@per_option
@scope_option
@format_option("json", "csv", "markdown")
def compare(before: str, after: str, limit: float | None, skill: str | None, per: str, scope: Scope, form: str) -> None:
    """Compare what each skill costs in two logs or folders.

    Both are priced at today's rates.

    With --fail-over it exits 1 if a skill's cost per run clearly rose by more than that, and 3 if it could not judge.
    A usage error exits 2.

    Example: submetrics compare baseline.jsonl new.jsonl --fail-over 20%
    """
    import time

    from submetrics_ledger import ci_gate, config
    from submetrics_ledger.filters import Filters
    from submetrics_ledger.prices import Prices
    from submetrics_ledger.runs import runs_in

    from ..reports import compare
    from ..reports.period import period_of
    from .reading import select

    try:
        prices = Prices(config.load(ignoring="budget"), at=time.time())
        queries = [select([path], Filters(skill=skill), scope, prices).chosen for path in (before, after)]
        old, new = (runs_in(query, per_session=per == "session") for query in queries)
    except (UserError, OSError) as error:  # exit code 1 is for a skill that costs too much
        raise click.UsageError(printable(str(error))) from error
    comparisons = ci_gate.comparisons_of(old, new, scope, prices)
    try:
        compare.show(comparisons, scope, limit, prices, form, list(map(period_of, queries)))
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` must not turn a failure into a pass
        drop_output()
    if limit is not None:
        raise SystemExit(int(ci_gate.outcome_of_all(comparisons.values(), limit)))
