import os

import click

from submetrics_ledger.errors import UserError

from ..options import file_option, the_log_to_write


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be logged, and write nothing.")
@click.option(
    "--from",
    "sources",
    metavar="FOLDER",
    type=click.Path(exists=True),
    multiple=True,
    help="Read this config folder, or a tar or zip archive of one, instead of your own. It can be repeated.",
)
@click.option("-j", "--jobs", type=click.IntRange(1), help="Read with this many processes. Default: one for each core.")
@file_option
def backfill(dry_run: bool, sources: tuple[str, ...], jobs: int | None) -> None:
    """Log what the transcripts on disk hold and the log lacks.

    Claude Code keeps transcripts for 30 days. It is safe to repeat this, and to run it beside live sessions.
    """
    from ..backlog import Backlog
    from ..terminal import counted, printable, progress

    places = the_log_to_write()
    backlog = Backlog.find(places, {_folder_of(source): os.path.isfile(source) for source in sources})
    if sources and not backlog.sessions and not backlog.faults:
        raise UserError(f"found no session of Claude Code in {', '.join(sources)}")
    calls, tokens = set(), 0
    with progress("Reading transcripts", sum(job.size for job in backlog.jobs)) as advance:
        for line in (backlog.would_commit if dry_run else backlog.commit)(backlog.records(advance, jobs)):
            calls.add((line["session"], line["agent_id"]))
            tokens += line["total_tokens"] or 0

    for path, cause in backlog.faults.items():
        click.echo(printable(f"Could not read {path}: {cause}"), err=True)
    for path in backlog.unrecognised:
        click.echo(printable(f"Found no usage in {path}"), err=True)
    verb = "Would log" if dry_run else "Logged"
    click.echo(printable(f"{verb} {counted(len(calls), 'call')} with {counted(tokens, 'token')} in {places.log}"))
    if backlog.running:
        click.echo(f"Left {counted(backlog.running, 'subagent')} that may still be running.")
    if skipped := len(backlog.shell_sessions):
        click.echo(
            f"Skipped {counted(skipped, 'session')} with lines of the shell plugin, which would count twice.\n"
            "`submetrics backfill -f NEW` builds a corrected log in the file NEW."
        )


def _folder_of(source: str) -> str:
    if not os.path.isfile(source):
        return os.path.abspath(source)
    from tempfile import TemporaryDirectory

    from ..archives import unpack

    folder = click.get_current_context().with_resource(TemporaryDirectory(prefix="submetrics-"))
    unpack(source, folder)
    return folder
