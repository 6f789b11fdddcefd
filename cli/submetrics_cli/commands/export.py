import sys
from typing import TYPE_CHECKING

import click

from submetrics_collector.log.fields import MAY_BE_KEPT
from submetrics_ledger.scopes import Scope
from submetrics_ledger.words import counted

from ..options import filter_options, named_files
from ..terminal import printable, progress

if TYPE_CHECKING:
    from submetrics_ledger.filters import Filters
    from submetrics_ledger.sharing import Sharing

    from ..otlp.backend import Backend
    from ..reports.selection import Selection


def _fields(context: click.Context, parameter: click.Parameter, lists: tuple[str, ...]) -> set[str]:
    names = {name.strip() for each in lists for name in each.split(",")} - {""}
    if unknown := names - {*MAY_BE_KEPT}:
        raise click.BadParameter(printable(f"{min(unknown)} is not one of {', '.join(MAY_BE_KEPT)}"))
    return names


@click.command()
@click.option(
    "--redact/--no-redact", default=True, help="Leave out descriptions, titles, paths and branches. The default."
)
@click.option(
    "--keep", metavar="FIELDS", multiple=True, callback=_fields, help="Do not redact these, such as pr,branch."
)
@click.option(
    "--as",
    "name",
    metavar="NAME",
    help="Name this person on each line that names none. Default: `person` in config.toml, for your own log only.",
)
@click.option("--otlp", is_flag=True, help="Send traces to the OpenTelemetry backend in $OTEL_EXPORTER_OTLP_ENDPOINT.")
@click.option("--new", "only_new", is_flag=True, help="With --otlp, send only what that backend has not yet accepted.")
@filter_options
def export(
    redact: bool, keep: set[str], name: str | None, otlp: bool, only_new: bool, scope: Scope, filters: "Filters"
) -> None:
    """Print the log's lines, or send them as traces.

    Example: submetrics export --as laptop --since 7d > laptop.jsonl
    """
    from submetrics_ledger.runs import with_called_skills
    from submetrics_ledger.sharing import Sharing, owners_of

    from ..log_settings import own_log
    from ..otlp import open_backend
    from .reading import select

    if only_new and not otlp:
        raise click.UsageError("--new needs --otlp")
    backend = open_backend() if otlp else None
    selection = select(named_files(), filters, scope)
    selection.chosen = with_called_skills(selection.chosen)
    sharing = Sharing(owners_of(selection.opened.logs, name, own_log()), redact, keep)
    if not selection.chosen.count():
        click.echo(selection.why_empty, err=True)
    if not backend:
        _print(selection, sharing)
    elif selection.chosen.count():
        _send(selection, sharing, backend, only_new=only_new)


def _print(selection: "Selection", sharing: "Sharing") -> None:
    lines = sharing.lines_of(selection.chosen)
    if sys.stdout.isatty():  # JSON escapes only some of the characters that a terminal obeys
        lines = (printable(line.decode(errors="replace")).encode() for line in lines)
    sys.stdout.buffer.writelines(line + b"\n" for line in lines)


def _send(selection: "Selection", sharing: "Sharing", backend: "Backend", *, only_new: bool) -> None:
    from ..otlp.receipts import receipts_of
    from ..otlp.spans import Traces

    with receipts_of(backend.endpoint, are_needed=only_new) as receipts:
        traces = Traces(selection, sharing, receipts if only_new else None)
        with progress("Sending", len(traces.sessions)) as advance:
            count = backend.send(traces.spans(advance), receipts)
    what = f"{counted(len(traces.calls_sent), 'call')} of {counted(len(traces.sessions_sent), 'session')}"
    said = f"Sent {what}, as {counted(count, 'span')}, to" if count else "Nothing is new for"
    click.echo(printable(f"{said} {backend.name}."))
