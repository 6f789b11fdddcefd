"""Our count beside Claude Code's own totals."""

import time
from collections.abc import Iterator
from contextlib import suppress

from submetrics_collector.log.places import Places
from submetrics_ledger import config
from submetrics_ledger.errors import UserError
from submetrics_ledger.index import store
from submetrics_ledger.prices import Prices
from submetrics_ledger.scopes import existing_logs
from submetrics_ledger.side import Remainder
from submetrics_ledger.words import counted

from .finding import Finding

COMPARED_S = 30 * 24 * 3600


def findings(places: Places) -> Iterator[Finding]:
    remainders: list[tuple[str, Remainder]] = []
    with suppress(UserError):  # another check reports a mistake in the config
        prices = Prices(config.load(ignoring="budget"))
        with store.opened(existing_logs([places.log]), prices) as table:
            query = "SELECT DISTINCT session FROM pieces WHERE is_total AND ended >= ?"
            for (session,) in table.select(query, (time.time() - COMPARED_S,)):
                remainders += [(session, remainder) for *_, remainder in table.remainders(session)]

    known = [(session, each) for session, each in remainders if each.line]
    if billed := sum(each.billed for _, each in known):
        side = sum((each.line and each.line.total_tokens) or 0 for _, each in known)
        sessions = counted(len({session for session, _ in known}), "session")
        share = f"{side:,} ({side / billed:.1%})"
        message = f"of the {billed:,} tokens in Claude Code's totals for {sessions}, {share} are side requests"
        yield Finding("bill", "ok", message)
    else:
        yield Finding("bill", "ok", "no total of Claude Code's in the last 30 days to compare with")
    if over := {session: each.excess for session, each in remainders if each.excess}:
        message = (
            f"we counted more than was billed: {counted(sum(over.values()), 'token')} in {', '.join(sorted(over)[:5])}"
        )
        fix = (
            "Claude Code's total leaves out server-side compactions and attempts before a fallback. "
            "If there were none, `submetrics backfill -f NEW` builds a corrected log."
        )
        yield Finding("bill", "warning", message, fix)
