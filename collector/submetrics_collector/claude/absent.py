"""Subagents whose own transcripts are missing, from what the main transcript repeats of them."""

from __future__ import annotations

from .. import clock, values
from ..log.fields import COUNTED
from .agent import Agent
from .origin import origin_of
from .record import record_of, records_by_part
from .reported import Reported
from .rows import Rows, StoredRows
from .steps import Message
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
    conversation, (progress, results, times) = session.conversation(), _traces_of(session, statuses)
    homes = {each["id"]: each["session"] for each in conversation.stretches.all}
    for name, status in statuses.items():
        agent, stretch = (
            Agent(name, [""], progress[name], session.context.parse),
            conversation.launches.asked_of(name)["stretch"],
        )
        agent.read()
        agent.has_beginning = True
        if not agent.totals.requests:  # its prompt alone would pass for a call that spent nothing
            agent = Agent.at("", name, session.context)
        *earlier, reported = map(Reported, results[name].values() or [{}])
        for each in earlier:
            reported.add(each)
        origin = origin_of(session, agent)
        record = record_of(session, agent, origin, status, reported, setup_of(origin))
        record.update(session=homes.get(stretch) or record["session"], transcript_bytes=0)
        if record["accuracy"] in COUNTED:  # the last response is not repeated
            record["accuracy"] = "lower_bound"
        elif ended := clock.seconds(times.get(name)):
            record["ts"] = clock.stamp(ended)
        call = AbsentCall(name, 0, records_by_part(agent, record))
        call.stretch = stretch
        yield call


def _traces_of(session: Session, names: dict[str, str]) -> tuple[dict[str, StoredRows], dict[str, Json], Json]:
    """Each one's messages as a transcript would have them, its results by tool use, and the time of its last trace."""
    progress, parse, dispatches = (
        {name: StoredRows() for name in names},
        session.context.parse,
        session.conversation().launches.dispatches,
    )
    results: dict[str, Json] = {name: {} for name in names}
    times, marks = {}, [name.encode() for name in names]
    for raw in (raw for raw in Rows(session.files.path, session.context) if any(mark in raw for mark in marks)):
        message = Message(raw, parse)
        row, name = message.row, None
        if (data := values.mapping(row.get("data"))).get("type") == "agent_progress":
            if (name := str(data.get("agentId"))) in names:
                place = {key: row[key] for key in PLACE if key in row}
                progress[name].stored.append(values.encode({**place, **values.mapping(data.get("message"))}))
        elif message.results and (tool_use := str(message.results[0].get("tool_use_id"))) in dispatches:
            name = str(message.reported.get("agentId", tool_use))
            results.setdefault(name, {})[tool_use] = message.reported
        times[str(name)] = row.get("timestamp")
    return progress, results, times
