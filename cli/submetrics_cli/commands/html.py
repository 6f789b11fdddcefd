import os
import stat
from typing import TYPE_CHECKING

import click

from submetrics_client.environment import log_path
from submetrics_collector.log.places import Places
from submetrics_collector.log.validity import is_log
from submetrics_ledger.errors import UserError
from submetrics_ledger.scopes import Scope

from ..options import filter_options, named_files

if TYPE_CHECKING:
    from submetrics_ledger.filters import Filters


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="submetrics.html",
    show_default=True,
    help="The file to write, or - for standard output.",
)
@filter_options
def html(filters: "Filters", scope: Scope, output: str) -> None:
    """Write one self-contained page that works offline.

    It shows what was spent, why, and whether an edit helped, and leads down to sessions and calls.
    It holds the calls' descriptions and the projects' names, so read it before you share it.
    """
    from ..page.data import data_of
    from ..page.document import document_of
    from ..terminal import printable
    from .reading import select

    to_stdout = output == "-"
    selection = select(named_files(), filters, scope)
    if not to_stdout and any(
        _same_file(output, log) for log in (*selection.opened.logs, log_path(), Places(log_path()).main.log)
    ):
        raise UserError(f"{output} is a log, and the page would overwrite it. Give -o another name.")
    if not to_stdout:
        _refuse_to_overwrite(output)
    if not selection.chosen.count():
        click.echo(selection.why_empty, err=True)
    page = document_of(data_of(selection)).encode()
    if to_stdout:
        click.echo(page, nl=False)
    else:
        _write_private(output, page)
        click.echo(printable(os.path.abspath(output)))


def _refuse_to_overwrite(path: str) -> None:
    """Only a page may be replaced."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    with open(path, "rb") as file:
        if file.read(100).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            return
        is_a_log = is_log(file)
    if is_a_log or not path.lower().endswith((".html", ".htm")):
        what = "a log" if is_a_log else "not a page"
        raise UserError(f"{path} is {what}, and the page would overwrite it. Give -o another name.")


def _same_file(one: str, other: str) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)


def _write_private(path: str, content: bytes) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):  # a file that was there keeps its mode, as a device must
            os.fchmod(file.fileno(), 0o600)
        file.write(content)
