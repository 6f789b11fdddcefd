"""Following a session's main conversation."""

from typing import Any

import msgspec

from submetrics_client.claude.main import counts_of_stretch
from submetrics_client.claude.origin import run_of_stretch
from submetrics_client.claude.session import Session
from submetrics_client.claude.stretches import own_stretches
from submetrics_ledger.call import Call, call_of
from submetrics_ledger.cost import Cost
from submetrics_ledger.limits import Spend
from submetrics_ledger.lines import Line
from submetrics_ledger.prices import Prices

from .live import Spending


class FollowedMain:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.spends: list[Spend] = []
        self._priced: dict[tuple[str, int, Prices], tuple[Call, Spend]] = {}
        self._spending: Spending | None = None

    def update(self, prices: Prices) -> Spending | None:
        keyed = {(each["id"], each["position"], prices): each for each in own_stretches(self.session)}
        if keyed.keys() != self._priced.keys():
            self._priced = {key: self._priced.get(key) or self._price(each, prices) for key, each in keyed.items()}
            calls = [call for call, _ in self._priced.values()]
            self._spending = Spending(
                requests=sum(call.requests for call in calls),
                total_tokens=sum(call.total_tokens for call in calls),
                **Cost.sum(call.spent for call in calls).fields(),
            )
        # A turn that a notification starts belongs to a run before its first request is written.
        turn = self.session.conversation().prompt
        run = run_of_stretch(self.session, {"prompt": turn, "skill": None})
        begun = Spend(skill=run.skill, prompt_id=run.prompt_id, turn_id=turn)
        self.spends = [begun, *(spend for _, spend in self._priced.values())]
        return self._spending

    def _price(self, stretch: dict[str, Any], prices: Prices) -> tuple[Call, Spend]:
        call = call_of([msgspec.convert({"session": None, **counts_of_stretch(stretch)}, Line)], prices)
        run = run_of_stretch(self.session, stretch)
        names = {
            "skill": run.skill,
            "is_by_tag": run.is_by_tag,
            "prompt_id": run.prompt_id,
            "turn_id": stretch["prompt"],
        }
        dollars = {"dollars": call.dollars, "last_day_dollars": call.dollars}
        assumed = prices.assumed_for(call.usage or (), call.ended)
        return call, Spend(**names, **dollars, assumed=assumed, began=call.began, last_active=call.ended)
