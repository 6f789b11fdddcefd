import json
import sys

import click

from submetrics_ledger.scopes import Scope

from ..options import file_option, format_option, scope_option, the_log


@click.command()
@click.option("--once", is_flag=True, help="Print one picture and exit, as a pipe or --format json also does.")
@format_option("json")
@scope_option
@file_option
def top(once: bool, form: str, scope: Scope) -> None:
    """Show what the open sessions are spending now. It needs the daemon; q quits.

    Example: submetrics top --once --format json
    """
    from ..terminal import console
    from ..top import screen, source, view

    places = the_log()
    if form == "json":
        click.echo(json.dumps(view.document(source.picture(places), scope), indent=2))
    elif once or not sys.stdout.isatty():
        console().print(view.draw(source.picture(places), scope))
    else:
        screen.run(places, scope)
