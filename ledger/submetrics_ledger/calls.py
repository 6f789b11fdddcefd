"""The calls of some logs, for Python programs."""

import os
from collections.abc import Iterable
from contextlib import closing
from functools import cached_property

from .call import Call
from .index.logs import Logs
from .index.query import Query
from .index.table import Table
from .prices import Prices
from .scan import skipped_in
from .scopes import Scope, with_main_logs


class Ledger:
    """It reads whole logs into memory at first use, and keeps no index on disk."""

    def __init__(self, paths: Iterable[str], prices: Prices, scope: str = Scope.SUBAGENTS) -> None:
        self._paths = list(map(os.fspath, paths))
        self._prices = prices
        self._scope = Scope(scope)

    @cached_property
    def calls(self) -> list[Call]:
        """Raises `UserError` for a file that is no log."""
        paths = self._paths if self._scope is Scope.SUBAGENTS else with_main_logs(self._paths)
        with closing(Logs(paths)) as logs:
            table = Table(logs, self._prices)
            table.build_in_memory()
            with closing(table.database):
                skipped_in(logs.scans())
                return list(Query(table, scope=self._scope).calls())
