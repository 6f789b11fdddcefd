import itertools
import time

import click

from ..options import file_option, the_log

BATCH = 500
LOCK_WAIT_S = 120


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be logged, and write nothing.")
@click.option("-j", "--jobs", type=click.IntRange(1), help="Read with this many processes. Default: one for each core.")
@file_option
def backfill(dry_run: bool, jobs: int | None) -> None:
    """Log what the transcripts on disk hold and the log lacks.

    Claude Code keeps transcripts for 30 days. It is safe to repeat this, and to run it beside live sessions.
    """
    from submetrics_client.log.commit import commit

    from ..backlog import Backlog
    from ..terminal import counted, printable, progress

    places = the_log()
    backlog = Backlog.find(places)
    calls = tokens = 0
    with progress("Reading transcripts", sum(job.size for job in backlog.jobs)) as advance:
        records = backlog.records(advance, jobs)
        while batch := list(itertools.islice(records, BATCH)):
            if dry_run:
                lines = [backlog.would_add(record) for record in batch]
            else:
                lines = commit(places, batch, time.monotonic() + LOCK_WAIT_S, sync=True, checkpoint=backlog.checkpoint)
            calls += sum(line is not None for line in lines)
            tokens += sum(line["total_tokens"] or 0 for line in lines if line)

    for cause in backlog.unreadable:
        click.echo(printable(f"Could not read {cause}"), err=True)
    for path in backlog.unrecognised:
        click.echo(printable(f"Found no usage in {path}"), err=True)
    verb = "Would log" if dry_run else "Logged"
    click.echo(printable(f"{verb} {counted(calls, 'call')} with {counted(tokens, 'token')} in {places.log}"))
    if backlog.running:
        click.echo(f"Left {counted(backlog.running, 'subagent')} that may still be running.")
    if skipped := len(backlog.checkpoint.shell_sessions):
        click.echo(
            f"Skipped {counted(skipped, 'session')} with lines of the shell plugin, which would count twice.\n"
            "`submetrics backfill -f NEW` builds a corrected log in the file NEW."
        )
