"""The requests on the socket, one JSON object a line. docs/reliability.md has the replies."""

from typing import Any, Literal

import msgspec

from submetrics_ledger.record import Name, Record, Text

MAX_LINE_BYTES = 1_000_000
SILENCE_S = 10


class Request(msgspec.Struct, tag_field="op", forbid_unknown_fields=True):
    v: Literal[1]


class Ping(Request, tag="ping"):
    pass


class Commit(Request, tag="commit"):
    records: list[Record]


class Collect(Request, tag="collect"):
    """A hook's record, to be completed from the transcripts."""

    version: str
    record: dict[str, Any]


class Watch(Request, tag="watch"):
    """A session has opened."""


class Top(Request, tag="top"):
    pass


class Check(Request, tag="check"):
    """What does the budget say to this event?"""

    session: Name
    starts: Literal["call", "indirect", "resume"] | None = None
    tool_use_id: Text | None = None
    agent_id: Text | None = None  # of a resume
    skill: Text | None = None  # the one that new work names
    at: Literal["tool", "between", "pause", "end"] = "tool"
    caller: Text | None = None  # None for the main conversation
    prompt_id: Text | None = None


class Limits(Request, tag="budget"):
    """How much of each limit has this session, and this run of it, spent?"""

    session: Name
    skill: Text | None = None
    prompt_id: Text | None = None


AnyRequest = Ping | Commit | Collect | Watch | Top | Check | Limits
decode = msgspec.json.Decoder(AnyRequest).decode
