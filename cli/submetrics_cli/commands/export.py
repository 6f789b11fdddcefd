import sys
from typing import TYPE_CHECKING

import click

from submetrics_ledger.errors import UserError

from ..options import filter_options, named_files
from ..terminal import counted, printable, progress

if TYPE_CHECKING:
    from submetrics_ledger.filters import Filters


@click.command()
@click.option(
    "--redact/--no-redact",
    default=None,
    help="Leave out descriptions and paths, or keep them. Default: lines keep them, and --otlp leaves them out.",
)
@click.option("--otlp", is_flag=True, help="Send traces to the OpenTelemetry backend in $OTEL_EXPORTER_OTLP_ENDPOINT.")
@filter_options
def export(redact: bool | None, otlp: bool, scope: str | None, filters: "Filters") -> None:
    """Print the log's lines, or send them as traces.

    Example: submetrics export --redact --since 7d > laptop.jsonl
    """
    if otlp:
        _send(filters, scope or "subagents", redact=redact is not False)
    else:
        _print(filters, scope or "subagents", redact=bool(redact))


def _print(filters: "Filters", scope: str, *, redact: bool) -> None:
    from submetrics_ledger.redaction import redacted

    from ..reports.selection import select

    selection = select(named_files(), filters, scope)
    if not selection.chosen.count():
        click.echo(selection.why_empty, err=True)
    lines = selection.chosen.raw_lines()
    if redact:
        lines = map(redacted, lines)
    if sys.stdout.isatty():  # JSON escapes only some of the characters that a terminal obeys
        lines = (printable(line.decode(errors="replace")).encode() for line in lines)
    sys.stdout.buffer.writelines(line + b"\n" for line in lines)


def _send(filters: "Filters", scope: str, *, redact: bool) -> None:
    from ..reports.selection import select

    try:
        from ..otlp.backend import Backend
        from ..otlp.spans import Traces
    except ModuleNotFoundError as error:
        raise UserError(
            f"--otlp needs the extra submetrics[otlp] ({error}). In the clone, run: pipx install --force '.[otlp]'"
        ) from None

    backend = Backend()
    selection = select(named_files(), filters, scope)
    if not selection.chosen.count():
        click.echo(selection.why_empty, err=True)
        return
    traces = Traces(selection, redact=redact)
    with progress("Sending", traces.span_count) as advance:
        backend.send(traces.spans(), advance)
    what = f"{counted(selection.chosen.total().calls, 'call')} of {counted(len(traces.sessions), 'session')}"
    click.echo(printable(f"Sent {what}, as {counted(traces.span_count, 'span')}, to {backend.name}."))
