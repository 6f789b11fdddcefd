import os
from typing import BinaryIO

import click

from submetrics_collector.log.places import main_log_of


@click.command()
@click.option("--save", type=click.File("xb"), help="Keep the made-up log in this new file, to try other commands on.")
def demo(save: BinaryIO | None) -> None:
    """Show the reports for a made-up week.

    It runs the real hook and daemon in a scratch folder, and touches none of your files.
    """
    from ..demo.show import show

    log, main_log = show()
    if save:
        save.write(log)
        if os.path.isfile(save.name):
            with open(main_log_of(save.name), "xb") as file:
                file.write(main_log)
    else:
        click.echo("\nFor the page: submetrics demo --save demo.jsonl && submetrics html -f demo.jsonl")
