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
        self._mistake: str | None = None

    def reload(self) -> None:
        try:
            loaded = config.load(self.path)
        except UserError as error:
            if str(error) != self._mistake:
                logger.warning("keeping the last good config: %s", error)
            self._mistake = str(error)
            return
        if loaded.prices != self.config.prices:
            self.prices = Prices(loaded)
        self.config, self._mistake = loaded, None
