"""Subagents whose own transcripts are missing, from what the main transcript repeats of them."""

from __future__ import annotations

from .. import clock, values
from ..log.fields import COUNTED
from .agent import Agent
from .origin import origin_of
from .record import record_of, records_by_day
from .reported import Reported
from .rows import Rows, StoredRows
from .work import AbsentCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from ..values import Json
    from .origin import Origin
    from .session import Session

PLACE = ("cwd", "gitBranch", "timestamp")


def absent_calls(
    session: Session, statuses: dict[str, str], setup_of: Callable[[Origin], Json]
) -> Iterator[AbsentCall]:
    """`statuses` names the subagents, and says how each ended."""
    conversation, (progress, latest) = session.conversation(), _traces_of(session, statuses)
    asked, homes = conversation.subagents(), {each["id"]: each["session"] for each in conversation.stretches.all}
    for name, status in statuses.items():
        agent = Agent(name, [""], progress[name], session.context.parse)
        agent.read()
        agent.has_beginning, row = True, latest.get(name, {})
        if not agent.totals.requests:  # its prompt alone would pass for a call that spent nothing
            agent = Agent.at("", name, session.context)
        origin, reported = origin_of(session, agent), Reported(values.mapping(row.get("toolUseResult")))
        record = record_of(session, agent, origin, status, reported, setup_of(origin))
        record.update(session=homes.get(asked[name]["stretch"]) or record["session"], transcript_bytes=0)
        if record["accuracy"] in COUNTED:  # the last response is not repeated
            record["accuracy"] = "lower_bound"
        elif ended := clock.seconds(row.get("timestamp")):
            record["ts"] = clock.stamp(ended)
        call = AbsentCall(name, 0, records_by_day(agent, record))
        call.stretch = asked[name]["stretch"]
        yield call


def _traces_of(session: Session, names: dict[str, str]) -> tuple[dict[str, StoredRows], dict[str, Json]]:
    """Each one's messages as a transcript would have them, and the latest row that names it."""
    progress, latest = {name: StoredRows() for name in names}, {}
    for row in (session.context.parse(raw) for raw in Rows(session.files.path, session.context) if b'"agentId"' in raw):
        data = values.mapping(row.get("data") or row.get("toolUseResult"))
        if (name := values.text(data.get("agentId"))) in progress and name:
            latest[name] = row
            if data.get("type") == "agent_progress":
                place = {key: row[key] for key in PLACE if key in row}
                progress[name].stored.append(values.encode({**place, **values.mapping(data.get("message"))}))
    return progress, latest
