"""The daemon, as a service of the user's systemd."""

from functools import partial

from submetrics_client import __version__, connection
from submetrics_collector import files
from submetrics_collector.log.places import Places
from submetrics_ledger.errors import UserError

from .. import systemd_units as units
from .plan import Plan

USES = "`top` and the budget need the daemon, and all else works without it."


def install(plan: Plan, places: Places) -> None:
    running = connection.ask(places.log, {"op": "ping"}, 2).get("version")
    has_manager = units.manager_environment() is not None
    name = units.name_for(places.log) + units.SERVICE
    is_active = has_manager and units.is_so("is-active", name)
    if running and not is_active:
        if running != __version__:
            plan.left.append(f"A daemon of {running} runs outside systemd. Stop it, and start it again.")
    elif not has_manager:
        plan.left.append(f"There is no systemd for your user. {USES} To run it: `submetrics daemon`.")
    elif not units.is_of_other_folder(places.log):
        path, text = units.folder() / name, units.daemon_unit(places.log)
        if files.read(str(path)) != text.encode() or not units.is_so("is-enabled", name):
            plan.add(f"Write {path}, and start the daemon now and at each login", partial(_start, name, text))
        elif running != __version__:
            plan.add(f"Start the daemon at version {__version__}", partial(_start, name, text))


def uninstall(plan: Plan, places: Places) -> None:
    if paths := units.installed(places.log):
        plan.add(f"Stop the daemon, and delete {', '.join(map(str, paths))}", partial(units.remove, paths))


def _start(name: str, text: str) -> None:
    units.write(name, text)
    for command in (["daemon-reload"], ["enable", name], ["restart", name]):
        if failure := units.systemctl(*command):
            raise UserError(f"`systemctl --user {' '.join(command)}` said: {failure}")
