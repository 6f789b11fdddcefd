import math
import re
import shutil
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from submetrics_ledger.errors import UserError
from submetrics_ledger.scopes import Scope

from ..options import fail_over_option, file_option, format_option, the_log_to_write
from ..terminal import drop_output, printable

if TYPE_CHECKING:
    from submetrics_ledger.cost import Cost
    from submetrics_ledger.prices import Prices

    from ..experiment.conducting import Experiment

SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


def _seconds(context: click.Context, parameter: click.Parameter, text: str) -> float:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)) or not float(found[1]):
        raise click.BadParameter("give a time, such as 90s, 30m or 2h")
    return float(found[1]) * SECONDS[found[2]]


def _dollars(context: click.Context, parameter: click.Parameter, amount: float) -> float:
    if not 0 < amount < math.inf:
        raise click.BadParameter("give an amount above 0")
    return amount


@click.command("try")
@click.argument("skill")
@click.argument("flags", nargs=-1, metavar="[-- FLAGS]")
@click.option("--against", metavar="REV_OR_FOLDER", default="HEAD", show_default=True, help="The version before.")
@click.option("--subagent-model", "models", metavar="MODEL", multiple=True, help="Also try all subagents on this.")
@click.option("--prompt", "prompts", metavar="TEXT", multiple=True, help="It can be repeated. Default: /SKILL.")
@click.option("--check", metavar="COMMAND", help="It runs in the run's folder and reads the answer. Exit 0 is a pass.")
@click.option(
    "--evals",
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Cases for `claude plugin eval`, in place of --prompt and --check.",
)
@click.option("--prepare", metavar="COMMAND", help="It runs in each fresh folder first, such as 'npm ci'.")
@click.option("--runs", type=click.IntRange(1, 1000), metavar="N", help="Runs of each variant. Default: 6.")
@click.option("--max-usd", "cap", metavar="N", default=20.0, callback=_dollars, help="The most to spend. Default: 20.")
@click.option("--timeout", metavar="TIME", default="30m", show_default=True, callback=_seconds, help="For one run.")
@fail_over_option
@click.option("-y", "--yes", is_flag=True, help="Start without asking.")
@format_option("json", "markdown")
@file_option
def try_(limit: float | None, yes: bool, form: str, **asked: Any) -> None:
    """Run versions of a skill, and compare their cost and quality.

    Each run is a real Claude Code in a fresh copy of this project, and spends real money. FLAGS go to `claude`.

    With --fail-over it exits 1 if a variant is worse or clearly costs more than that, and 3 if it could not judge.

    Example: submetrics try review --check ./grade.sh --subagent-model haiku -- --allowedTools Bash,Agent
    """
    from submetrics_collector.log.windows import windows_in
    from submetrics_ledger import config
    from submetrics_ledger.experiment import judge
    from submetrics_ledger.opening import opened
    from submetrics_ledger.plan_use import points_per_run
    from submetrics_ledger.prices import Prices

    from ..experiment import telling
    from ..reports import experiment as report

    try:
        prices, places = Prices(config.load(ignoring="budget"), at=time.time()), the_log_to_write()
        planned = _planned(**asked)
        usual = _usual_cost(places.log, planned.skill.full_name, prices)
        telling.show_plan(planned, usual)
        if not yes and not _is_agreed():
            raise UserError("nothing was run. To start without being asked, add --yes.")
        results, folder = planned.run(places, prices)
    except (UserError, OSError) as error:  # exit code 1 is for a variant that fails the gate
        click.echo(printable(f"Error: {error}"), err=True)
        raise SystemExit(click.UsageError.exit_code) from None
    rows = judge(results.trials, prices, len(planned.player.tasks))
    if sampled := windows_in(places.samples):
        with opened([], places.log, prices) as found:
            points = points_per_run([each.runs for each in rows], sampled, found.logged)
        rows = [each._replace(points=own) for each, own in zip(rows, points, strict=True)]
    try:
        click.echo(err=True)
        report.show(rows, results, str(folder), limit, prices, form)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` must not turn a failure into a pass
        drop_output()
    raise SystemExit(report.exit_code(rows, results, limit))


def _planned(
    *,
    skill: str,
    flags: tuple[str, ...],
    against: str,
    models: tuple[str, ...],
    prompts: tuple[str, ...],
    check: str | None,
    evals: Path | None,
    prepare: str | None,
    runs: int | None,
    cap: float,
    timeout: float,
) -> "Experiment":
    from ..experiment import earlier, plan, subject
    from ..experiment.conducting import Experiment
    from ..experiment.evals import Evals
    from ..experiment.flags import split_off
    from ..experiment.headless import Headless
    from ..installation import own_context

    if evals and (prompts or check):
        raise UserError("--evals takes the place of --prompt and --check, so leave those out")
    if flags and not flags[0].startswith("-"):
        raise UserError(f"{flags[0]} is no flag of claude. Give a skill its arguments with --prompt.")
    if not shutil.which("git"):
        raise UserError("git is not on the PATH")
    project = subject.project_at(Path.cwd(), context := own_context())
    found = subject.find_skill(skill, project, split_off(flags, "--plugin-dir")[0], context)
    variants = plan.variants_of(against, earlier.changes_to(against, found, project), models)
    player = Evals(evals, split_off(flags, "--plugin-dir")[1]) if evals else Headless(found, prompts, check, flags)
    if not shutil.which("claude"):
        raise UserError("claude is not on the PATH")
    return Experiment(found, project, player, plan.slots_for(variants, len(player.tasks), runs), prepare, cap, timeout)


def _usual_cost(log: str, skill: str, prices: "Prices") -> "Cost | None":
    from submetrics_ledger.filters import Filters
    from submetrics_ledger.opening import opened
    from submetrics_ledger.runs import RUNS_BEHIND_USUAL, cost_per_run, everyday, runs_of_one_skill

    with opened([], log, prices) as found:
        runs = (
            runs_of_one_skill(found.logged.filtered(Filters(skill=skill)))
            if skill in found.logged.names("skill")
            else []
        )
        return cost_per_run((everyday(runs) or runs)[-RUNS_BEHIND_USUAL:], Scope.ALL)


def _is_agreed() -> bool:
    try:
        return click.confirm("Start?", err=True)
    except click.Abort:  # there is nobody to ask
        click.echo(err=True)
        return False
