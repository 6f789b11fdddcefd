"""What an export says of each line: whose work it is, and how much of it is left out."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from submetrics_collector import values

from . import config
from .index.query import Query
from .index.whole_log import over_budget, sessions_with_gaps
from .redaction import redacted, with_marks, with_pull_request
from .scopes import with_main_logs


class Sharing(NamedTuple):
    owners: Mapping[str, str]  # by log, the person for its lines that name none
    redact: bool
    keep: Collection[str]  # the fields that are not redacted

    def shown(self, raw: bytes) -> bytes:
        return redacted(raw, self.keep) if self.redact else raw

    def lines_of(self, chosen: Query) -> Iterator[bytes]:
        cut, with_gaps = over_budget(chosen.table).keys(), sessions_with_gaps(chosen.table)
        raws = chosen.for_export().raw_lines(self.owners)
        if self.redact and "pr" in self.keep and "branch" not in self.keep:
            raws = (with_pull_request(raw, chosen.table.pull_requests) for raw in raws)
        return (with_marks(self.shown(raw), cut, with_gaps) for raw in raws)


def owners_of(logs: Iterable[str], name: str | None, own_log: str | None) -> dict[str, str]:
    """A name that is given holds for all logs. The config's holds only for the user's own."""
    if name is None:
        own = set(map(os.path.realpath, with_main_logs([own_log] if own_log else [])))
        name, logs = config.load(ignoring="budget").person, [log for log in logs if os.path.realpath(log) in own]
    person = values.text((name or "").strip())
    return dict.fromkeys(logs, person) if person else {}
