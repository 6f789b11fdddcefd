"""A made-up result of `try`, from the week's runs of the review skill."""

import msgspec

from submetrics_ledger.call import Call
from submetrics_ledger.config import Config
from submetrics_ledger.cost import Cost
from submetrics_ledger.experiment import Trial, judge
from submetrics_ledger.index import store
from submetrics_ledger.index.query import Query
from submetrics_ledger.prices import Prices
from submetrics_ledger.runs import Run, runs_in
from submetrics_ledger.scopes import Scope

from ..experiment.schedule import Results
from ..reports import experiment
from .week import HAIKU

CAP = 20


def show_experiment(before_log: str, after_log: str) -> None:
    prices = Prices(Config())
    before, after = (_runs_in(log, prices) for log in (before_log, after_log))
    trials = {
        "before (HEAD)": [Trial(run, True) for run in before],
        "after": [Trial(run, True) for run in after],
        "subagents on haiku": [Trial(_on_haiku(run, prices), number == 0) for number, run in enumerate(after)],
    }
    with_warm_ups = (trial for own in trials.values() for trial in (own[0], *own))
    results = Results(CAP, trials, Cost.sum(trial.run.spent(Scope.ALL) for trial in with_warm_ups))
    experiment.show(judge(trials, prices), results, "a private folder.", None, prices, "table")


def _runs_in(log: str, prices: Prices) -> list[Run]:
    with store.in_memory([log], prices) as table:
        return runs_in(Query(table))["review"]


def _on_haiku(run: Run, prices: Prices) -> Run:
    def changed(call: Call) -> Call:
        usage = tuple(msgspec.structs.replace(used, model=HAIKU) for used in call.usage)
        return Call([msgspec.structs.replace(call.line, usage=usage)], prices)

    return run._replace(members=[changed(call) if call.kind == "subagent" else call for call in run.members])
