import click

from ..options import file_option, named_files, the_log


@click.group()
def service() -> None:
    """Run the daemon as a systemd user service."""


@service.command()
@file_option
def install() -> None:
    """Write the user unit and reload systemd."""
    from .. import unit

    log = the_log().log if named_files() else None
    instead = "Run the daemon in a terminal, or from your login items, instead:\n\n    submetrics daemon"
    if not unit.has_systemd():
        raise click.ClickException(f"this machine has no systemd. {instead}")
    try:
        text = unit.render(log)
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    path = unit.path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    click.echo(f"Wrote {path}")
    failure = unit.systemctl("daemon-reload")
    click.echo("Start it now and at each login:\n\n    systemctl --user enable --now submetrics")
    if failure:
        click.echo(f"\nBut systemd could not be reloaded: {failure}\n{instead}", err=True)


@service.command()
def uninstall() -> None:
    """Stop and disable the service, and remove its unit. The log stays."""
    from .. import unit

    path = unit.path()
    if not path.exists():
        click.echo(f"Nothing to remove: there is no {path}")
        return
    if unit.has_systemd() and (failure := unit.systemctl("disable", "--now", "submetrics")):
        click.echo(f"systemd could not stop it: {failure}", err=True)
    (path.parent / "default.target.wants" / path.name).unlink(missing_ok=True)
    path.unlink()
    if unit.has_systemd():
        unit.systemctl("daemon-reload")
    click.echo(f"Removed {path}")
