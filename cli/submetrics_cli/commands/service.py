import click

from ..options import file_option, the_log
from ..terminal import printable

INSTEAD = "Run the daemon in a terminal, or from your login items, instead:\n\n    submetrics daemon"


@click.group()
def service() -> None:
    """Run the daemon as a systemd user service."""


@service.command()
@click.option("--ship", is_flag=True, help="Also start a timer that runs `export --otlp --new` every hour.")
@click.option("--scope", type=click.Choice(["all", "subagents", "main"]), help="What --ship sends. Default: all.")
@file_option
def install(ship: bool, scope: str | None) -> None:
    """Write the user unit and reload systemd."""
    from .. import systemd_units as units
    from ..otlp import open_backend

    log = the_log().log
    if scope and not ship:
        raise click.UsageError("--scope needs --ship")
    if not units.has_systemd():
        raise click.ClickException(f"this machine has no systemd. {INSTEAD}")
    if units.is_of_other_folder(log):
        raise click.ClickException(
            printable(f"{units.name_for(log)} already serves this log, for another config folder")
        )
    backend = open_backend() if ship else None
    name = units.name_for(log)
    texts = {name + units.SERVICE: units.daemon_unit(log), **(units.ship_units(log, scope or "all") if ship else {})}
    for file, text in texts.items():
        click.echo(f"Wrote {units.write(file, text)}")
    failure = units.systemctl("daemon-reload")
    if backend and not (failure := failure or units.systemctl("enable", "--now", name + units.SHIP_TIMER)):
        click.echo(printable(f"The timer sends the log to {backend.name} in a minute, and what is new every hour."))
    click.echo(f"Start the daemon now and at each login:\n\n    systemctl --user enable --now {name}")
    if failure:
        click.echo(f"\nBut systemd said: {failure}\n{INSTEAD}", err=True)
        raise SystemExit(int(ship))


@service.command()
@file_option
def uninstall() -> None:
    """Stop and disable a log's service and timer, and remove their units. The log stays."""
    from .. import systemd_units as units

    if not (paths := units.installed(the_log().log)):
        click.echo(printable(f"Nothing to remove: this config folder has no unit for {the_log().log}"))
        return
    for failure in units.remove(paths):
        click.echo(f"systemd could not stop it: {failure}", err=True)
    click.echo("\n".join(f"Removed {path}" for path in paths))
