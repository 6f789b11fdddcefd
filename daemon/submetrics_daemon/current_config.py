"""The config in force: the file as it is now, or else the last good one."""

import logging

from submetrics_ledger import config
from submetrics_ledger.errors import UserError
from submetrics_ledger.prices import Prices

logger = logging.getLogger(__name__)


class CurrentConfig:
    def __init__(self) -> None:
        self.path = config.path()
        self.config = config.Config()
        self.prices = Prices(self.config)
        self._mistakes: dict[str, str] = {}

    def reload(self) -> None:
        """Each section stands alone."""
        self.path = config.path()
        rates, budget = self._load(ignoring="budget").prices, self._load(ignoring="prices").budget
        if rates != self.config.prices:
            self.prices = Prices(config.Config(rates))
        self.config = config.Config(rates, budget)

    def _load(self, ignoring: str) -> config.Config:
        try:
            loaded = config.load(self.path, ignoring=ignoring)
        except UserError as error:
            if str(error) != self._mistakes.get(ignoring):
                logger.warning("keeping the last good config: %s", error)
            self._mistakes[ignoring] = str(error)
            return self.config
        self._mistakes.pop(ignoring, None)
        return loaded
