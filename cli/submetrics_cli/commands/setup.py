import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from submetrics_ledger.errors import UserError

from ..installation import own_context
from ..options import named_files, the_log, the_log_to_write
from ..terminal import printable
from .backfill import backfill
from .doctor import doctor

if TYPE_CHECKING:
    from ..setup.plan import Plan


@click.command()
@click.option("-y", "--yes", is_flag=True, help="Ask nothing, and accept all that is offered.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--uninstall", is_flag=True, help="Undo the set-up. The logs stay.")
def setup(yes: bool, dry_run: bool, uninstall: bool) -> None:
    """Install the plugin and the daemon, and log the last 30 days.

    It lists the changes and asks first. Run it again after an upgrade.
    """
    plan = _plan_to_uninstall() if uninstall else _plan_to_install()
    click.echo("This will:" if plan.changes else "Nothing needs to change.")
    for change in plan.changes:
        click.echo(printable(f"  - {change.what}{', if you agree' * (change.is_offer and not yes)}"))
    is_done = dry_run or _carry_out(plan, asks=not yes)
    if not dry_run and not uninstall:
        _heading("Checking the set-up")
        with suppress(SystemExit):  # what is wrong is shown, and the rest of the set-up stands
            _run(doctor)
        _show_last_30_days()
    if plan.left:
        _heading("Left to do")
        click.echo("\n".join(printable(f"  - {words}") for words in plan.left))
    if plan.changes and not dry_run:
        kept = f" The logs stay: {the_log_to_write().log}" * uninstall
        click.echo("\nSessions of Claude Code that are open now need a restart." + printable(kept))
    raise SystemExit(0 if is_done else 1)


def _plan_to_install() -> "Plan":
    from submetrics_collector.claude.settings import Settings

    from ..past_work import PastWork
    from ..setup import plugin, service, user_settings
    from ..setup.plan import Plan

    plan, settings, places = Plan(), Settings(own_context(), None), the_log_to_write()
    plugin.install(plan, settings)
    user_settings.install(plan, settings)
    past = PastWork(places)
    backlog = past.backlog
    is_new_log = not any(each.position for each in backlog.checkpoints.values())  # then it need not be read twice
    if backlog.jobs and (is_new_log or any(backlog.would_commit(past.records()))):
        plan.add(f"Log the last 30 days from Claude Code's transcripts, in {places.log}", lambda: _run(backfill))
    service.install(plan, places)
    return plan


def _plan_to_uninstall() -> "Plan":
    from submetrics_collector.claude.settings import Settings

    from ..setup import plugin, service, user_settings
    from ..setup.plan import Plan

    plan = Plan()
    user_settings.uninstall(plan)
    plugin.uninstall(plan, Settings(own_context(), None))
    service.uninstall(plan, the_log())
    return plan


def _carry_out(plan: "Plan", *, asks: bool) -> bool:
    """Return whether every change that the user agreed to was made. One that fails does not hold up the others."""
    if asks and not all(change.is_offer for change in plan.changes) and not _confirm("Go ahead?"):
        raise UserError("nothing was changed")
    agreed = [each for each in plan.changes if not (asks and each.is_offer) or _confirm(f"{each.what}?")]
    failures = []
    for change in agreed:
        try:
            change.make()
        except (UserError, OSError) as error:
            failures.append(f"{change.what}. It failed: {error}")
        else:
            click.echo(printable(f"Done: {change.what}"))
    plan.left += failures
    return not failures


def _show_last_30_days() -> None:
    from submetrics_ledger.filters import Filters
    from submetrics_ledger.moments import moment
    from submetrics_ledger.scopes import Scope

    from ..reports import first_look, output, summary
    from ..reports.selection import Selection
    from .reading import select

    recent = select(named_files(), Filters(since=moment("30d")), Scope.ALL)
    if not recent.logged.count():  # the summary would advise what has just been done
        _heading("The last 30 days")
        click.echo("Nothing is logged yet. Work in Claude Code, then run `submetrics summary`.")
        return
    has_recent = bool(recent.chosen.count())
    _heading("The last 30 days" if has_recent else "What is logged")
    chosen = recent if has_recent else Selection(recent.opened, recent.logged)
    output.show(summary.report(chosen, ["skill"], None, "table"), chosen, "table")
    first_look.show(chosen)


def _confirm(question: str) -> bool:
    try:
        return click.confirm(printable(question), default=True)
    except click.Abort:
        raise UserError(
            "nothing was changed" + ". Add --yes to go on without a terminal" * (not sys.stdin.isatty())
        ) from None


def _run(command: click.Command, *arguments: str) -> None:
    with command.make_context(command.name, list(arguments), click.get_current_context()) as context:
        command.invoke(context)


def _heading(words: str) -> None:
    click.secho(f"\n{words}", bold=True)
