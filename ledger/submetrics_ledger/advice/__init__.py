"""What to change, with a saving that is worked out from the very requests that were billed."""

from ..charges import dollars_in
from ..evidence import Evidence
from .cache import expired_cache
from .conversation import idle_conversation, long_conversation
from .finding import Finding, Habits
from .models import cheaper_model
from .prompt import heavy_tool, large_opening
from .waste import wasted_work

MOST_FINDINGS = 5
WORTH_SHOWING = 0.02  # of the cost


def advice_on(evidence: Evidence, habits: Habits, skill: str | None = None) -> list[Finding]:
    """`skill` is given if all the work is that skill's. Savings overlap, so they must not be added."""
    current = evidence.current()
    charges = current.charges()
    cost = dollars_in(charges if skill else evidence.charges())
    found = [
        *cheaper_model(current, habits, skill),
        *expired_cache(current, habits),
        *large_opening(charges, habits),
        *heavy_tool(charges, habits, skill),
        *(long_conversation(current, charges, habits) if skill else idle_conversation(charges)),
        *wasted_work(current),
    ]
    worthwhile = sorted((each for each in found if each.saving_usd >= WORTH_SHOWING * cost > 0), key=_by_saving)
    firsts = {each.finding: each for each in reversed(worthwhile)}.values()  # so that one kind does not fill the list
    chosen = sorted(worthwhile, key=lambda each: each not in firsts)[:MOST_FINDINGS]
    return [each._replace(share=each.saving_usd / cost) for each in sorted(chosen, key=_by_saving)]


def _by_saving(finding: Finding) -> float:
    return -finding.saving_usd
