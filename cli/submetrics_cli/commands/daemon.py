import click

from ..options import file_option, the_log_to_write


@click.command()
@file_option
def daemon() -> None:
    """Run the daemon in the foreground."""
    import logging

    import anyio

    from submetrics_daemon.listener import AlreadyRunningError
    from submetrics_daemon.server import serve

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        anyio.run(serve, the_log_to_write())
    except AlreadyRunningError as error:
        raise click.ClickException(str(error)) from None
