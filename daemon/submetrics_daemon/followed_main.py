"""Following a session's main conversation."""

import msgspec

from submetrics_client.claude.main import counts_of_stretch
from submetrics_client.claude.session import Session
from submetrics_ledger.calls import Call, call_of
from submetrics_ledger.cost import Cost
from submetrics_ledger.lines import Line
from submetrics_ledger.prices import Prices

from .live import Spending


class FollowedMain:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._priced: dict[tuple[str, int, Prices], Call] = {}
        self._spending: Spending | None = None

    def update(self, prices: Prices) -> Spending | None:
        stretches = self.session.conversation().stretches
        own = [] if self.session.is_pane else stretches.all[stretches.copied if stretches.has_sure_copies else 0 :]
        keyed = {(each["id"], each["position"], prices): each for each in own}
        if keyed.keys() != self._priced.keys():
            self._priced = {
                key: self._priced.get(key)
                or call_of([msgspec.convert({"session": None, **counts_of_stretch(each)}, Line)], prices)
                for key, each in keyed.items()
            }
            calls = self._priced.values()
            self._spending = Spending(
                requests=sum(call.requests for call in calls),
                total_tokens=sum(call.total_tokens for call in calls),
                **Cost.sum(call.spent for call in calls).fields(),
            )
        return self._spending
