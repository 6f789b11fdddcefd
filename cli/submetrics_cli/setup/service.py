"""The daemon, as a service of the user's systemd or launchd."""

from submetrics_client import __version__, connection
from submetrics_collector import files
from submetrics_collector.log.places import Places

from .. import services
from ..services.job import Manager
from .plan import Plan

USES = "`top` and the budget need the daemon, and all else works without it."


def install(plan: Plan, places: Places) -> None:
    running = connection.ask(places.log, {"op": "ping"}, 2).get("version")
    manager = services.manager()
    if not manager or not manager.is_available():
        if not running:
            plan.left.append(f"There is no systemd or launchd for your user. {USES} To run it: `submetrics daemon`.")
    elif not running or manager.is_running(services.daemon_job(manager, places.log)):
        _plan_service(plan, manager, places.log, running)
        return
    if running not in (None, __version__):
        plan.left.append(f"A daemon of {running} runs that is no service. Stop it, and start it again.")


def _plan_service(plan: Plan, manager: Manager, log: str, running: str | None) -> None:
    if services.is_of_other_folder(manager, log):
        return
    job, definition = services.daemon_job(manager, log), services.daemon_definition(manager, log)

    def start() -> None:
        services.write(definition)
        manager.start(job)

    [(path, content)] = definition.items()
    if files.read(str(path)) != content or not manager.is_enabled(job):
        plan.add(f"Write {path}, and start the daemon now and at each login", start)
    elif running != __version__:
        plan.add(f"Start the daemon at version {__version__}", start)


def uninstall(plan: Plan, places: Places) -> None:
    if (manager := services.manager()) and (jobs := services.installed(manager, places.log)):
        paths = ", ".join(str(path) for job in jobs for path in manager.paths_of(job))
        plan.add(f"Stop the daemon, and delete {paths}", lambda: manager.remove(jobs))
