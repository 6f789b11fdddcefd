"""The end of `setup`: the largest causes and the largest saving, on one screen."""

from submetrics_ledger.advice import advice_on
from submetrics_ledger.charges import UNKNOWN, shown
from submetrics_ledger.evidence import Evidence

from ..habits import habits_behind
from ..terminal import console
from . import causes
from .renderers import for_terminal
from .selection import Selection

MOST_CAUSES = 3


def show(selection: Selection) -> None:
    query, terminal = selection.chosen, console()
    evidence = Evidence(query.calls(), query.table.prices)
    charges = evidence.charges()
    largest = [each for each in shown(charges, is_of_one_skill=False) if each[0] != UNKNOWN][:MOST_CAUSES]
    if largest:
        terminal.print("\nThe largest causes", style="bold")
        terminal.print(for_terminal(causes.sheet_of(largest, query.total())), "")
    for finding in advice_on(evidence, habits_behind(query, selection.logged, charges, has_skills=False))[:1]:
        terminal.print(causes.drawn(finding))
    terminal.print("\n`submetrics why` has all causes and savings.")
