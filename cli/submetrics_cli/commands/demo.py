import click


@click.command()
def demo() -> None:
    """Play made-up work through the real hook and daemon into a scratch log, and show it."""
    from ..demo.show import show

    show()
