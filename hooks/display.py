"""What display.js needs from the collector: `display.py row SESSION AGENT`, and `display.py catch-up SESSION`."""

from __future__ import annotations

import os
import sys
import time

sys.path.extend(f"{os.path.dirname(os.path.abspath(__file__))}/../{folder}" for folder in ("client", "collector"))

from submetrics_client.environment import log_path, surroundings
from submetrics_collector import values
from submetrics_collector.claude.origin import origin_of
from submetrics_collector.claude.session import Session
from submetrics_collector.context import Context
from submetrics_collector.direct import deliver
from submetrics_collector.log.places import Places
from submetrics_collector.sessions.owners import Owners
from submetrics_collector.sessions.sweep import sweep

PATIENCE_S = 2.0


def row(places: Places, session: Session, agent_id: str) -> None:
    """Print a subagent's skill, and the file that has the budget's latest word."""
    agent = session.opening(agent_id)
    skill = "".join(filter(str.isprintable, origin_of(session, agent).skill or ""))
    facts = {"skill": skill, "is_sure": bool(agent.totals.requests), "news": places.budget_news(session.files.id)}
    sys.stdout.buffer.write(values.encode(facts))


def main(verb: str, session_id: str, *agent_id: str) -> None:
    places, context, deadline = Places(log_path()), Context(**surroundings()), time.monotonic() + PATIENCE_S
    if not (found := Owners(places.session(session_id), context).session):
        return
    if verb == "row":
        row(places, Session(found, context, places.session(session_id)), *agent_id)
    else:  # log the rows that were written after the last turn's hook
        sweep(places, found, context.but(deadline=deadline), lambda records: deliver(places, records, deadline))


main(*sys.argv[1:])
