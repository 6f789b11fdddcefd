from typing import BinaryIO

import click


@click.command()
@click.option("--save", type=click.File("xb"), help="Keep the made-up log in this new file, to try other commands on.")
def demo(save: BinaryIO | None) -> None:
    """Play a made-up week through the real hook and daemon, and show the reports."""
    from ..demo.show import show

    log = show()
    if save:
        save.write(log)
    else:
        click.echo("\nFor the page: submetrics demo --save demo.jsonl && submetrics html -f demo.jsonl")
