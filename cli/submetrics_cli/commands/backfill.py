import os
from typing import TYPE_CHECKING

import click

from submetrics_collector.log.fields import is_main
from submetrics_ledger.errors import UserError
from submetrics_ledger.words import counted

from ..options import file_option, the_log_to_write
from ..terminal import printable, progress

if TYPE_CHECKING:
    from ..past_work import PastWork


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
    """Log past work from Claude Code's transcripts.

    Claude Code keeps transcripts for 30 days. It is safe to repeat this, and to run it beside live sessions.
    """
    from msgspec.json import encode

    from ..past_work import PastWork
    from ..transcript_folders import remember

    places = the_log_to_write()
    past = PastWork(places, _folders_of(sources))
    backlog = past.backlog
    if sources and not past.sessions and not backlog.faults:
        raise UserError(f"found no session of Claude Code in {', '.join(sources)}")
    calls, sessions, tokens, main_tokens, completed = set(), set(), 0, 0, 0
    with progress("Reading transcripts", sum(job.size for job in backlog.jobs)) as advance:
        records = past.records(advance, jobs)
        for line in backlog.would_commit(records) if dry_run else backlog.commit(records, encode):
            if line["part"] > 1 and not line["total_tokens"] and ("causes" in line or "title" in line):
                completed += 1
            elif is_main(line):
                sessions.add(line["session"])
                main_tokens += line["total_tokens"] or 0
            else:
                calls.add((line["session"], line["agent_id"]))
                tokens += line["total_tokens"] or 0

    for path, cause in backlog.faults.items():
        click.echo(printable(f"Could not read {path}: {cause}"), err=True)
    for path in backlog.unrecognised:
        click.echo(printable(f"Found no usage in {path}"), err=True)
    verb = "Would log" if dry_run else "Logged"
    click.echo(printable(f"{verb} {counted(len(calls), 'call')} with {counted(tokens, 'token')} in {places.log}"))
    if sessions:
        what = f"the main conversation of {counted(len(sessions), 'session')}, with {counted(main_tokens, 'token')},"
        click.echo(printable(f"{verb} {what} in {places.main.log}"))
    if completed:
        lines = counted(completed, "earlier line")
        click.echo(f"{'Would add' if dry_run else 'Added'} causes, a title or a final status to {lines}.")
    _say_what_was_left(past)
    if not dry_run:
        remember(session.project.folder for session, is_archive in past.sessions if sources and not is_archive)


def _say_what_was_left(past: "PastWork") -> None:
    backlog = past.backlog
    if past.of_other_projects:
        others = counted(past.of_other_projects, "session")
        click.echo(printable(f"Left out {others} of other projects, as this log is for {', '.join(past.keepers)}."))
    if past.streams:
        left_out = counted(len(past.streams), "file")
        click.echo(printable(f"Left out {left_out} of saved output, which only repeats a session: {past.streams[0]}"))
    if backlog.running:
        click.echo(f"Left {counted(backlog.running, 'subagent')} that may still be running.")
    if skipped := len(backlog.shell_sessions):
        click.echo(
            f"Skipped {counted(skipped, 'session')} with lines of the shell plugin, which would count twice.\n"
            "`submetrics backfill -f NEW` builds a corrected log in the file NEW."
        )


def _folders_of(sources: tuple[str, ...]) -> dict[str, bool]:
    """Each with whether it was an archive. A damaged one is named, and is an error only if nothing else is left."""
    folders = {}
    for number, source in enumerate(sources, 1):
        try:
            folders[_folder_of(source)] = os.path.isfile(source)
        except UserError as error:
            if number == len(sources) and not folders:
                raise
            click.echo(printable(f"Skipped: {error}"), err=True)
    return folders


def _folder_of(source: str) -> str:
    if not os.path.isfile(source):
        return os.path.abspath(source)
    from ..archives import unpacked

    return click.get_current_context().with_resource(unpacked(source))
