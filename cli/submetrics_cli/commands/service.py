import click

from submetrics_ledger.errors import UserError

from ..options import file_option, the_log
from ..terminal import printable

INSTEAD = "Run the daemon in a terminal instead:\n\n    submetrics daemon"


@click.group()
def service() -> None:
    """Run the daemon as a service of systemd or launchd."""


@service.command()
@click.option("--ship", is_flag=True, help="Also run `export --otlp --new` every hour.")
@click.option("--scope", type=click.Choice(["all", "subagents", "main"]), help="What --ship sends. Default: all.")
@file_option
def install(ship: bool, scope: str | None) -> None:
    """Write the service's files, and tell systemd or launchd."""
    from .. import services
    from ..otlp import open_backend

    log, manager = the_log().log, services.manager()
    if scope and not ship:
        raise click.UsageError("--scope needs --ship")
    if not manager:
        raise click.ClickException(f"this machine has no systemd or launchd. {INSTEAD}")
    daemon = services.daemon_job(manager, log)
    if services.is_of_other_folder(manager, log):
        raise UserError(f"{daemon.name} already serves this log, for another config folder")
    jobs = {daemon: services.daemon_definition(manager, log)}
    if ship:
        click.echo(printable(f"Traces will go to {open_backend().name}."))
        jobs = {services.ship_job(manager, log): services.ship_definition(manager, log, scope or "all"), **jobs}
    for definition in jobs.values():
        services.write(definition)
        click.echo("\n".join(printable(f"Wrote {path}") for path in definition))
    try:
        for job in jobs:
            click.echo(manager.announce(job))
    except UserError as error:
        click.echo(f"\n{printable(f'But {error}')}\n{INSTEAD}", err=True)
        # With no systemd yet, as in an image that is being built, the unit is still of use.
        raise SystemExit(int(ship or manager.is_available())) from None


@service.command()
@file_option
def uninstall() -> None:
    """Stop a log's services, and remove their files. The log stays."""
    from .. import services

    if not (manager := services.manager()) or not (jobs := services.installed(manager, the_log().log)):
        click.echo(printable(f"Nothing to remove: this config folder has no service for {the_log().log}"))
        return
    paths = [path for job in jobs for path in manager.paths_of(job) if path.exists()]
    for failure in manager.remove(jobs):
        click.echo(printable(f"Could not stop it: {failure}"), err=True)
    click.echo("\n".join(printable(f"Removed {path}") for path in paths))
