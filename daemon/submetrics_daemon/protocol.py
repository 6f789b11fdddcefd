"""The requests on the socket, one JSON object a line. docs/daemon.md has the replies."""

from typing import Literal

import msgspec

from submetrics_ledger.record import Record

MAX_LINE_BYTES = 1_000_000
SILENCE_S = 10


class Request(msgspec.Struct, tag_field="op", forbid_unknown_fields=True):
    v: Literal[1]


class Ping(Request, tag="ping"):
    pass


class Commit(Request, tag="commit"):
    records: list[Record]


class Watch(Request, tag="watch"):
    """A session has opened."""


AnyRequest = Ping | Commit | Watch
decode = msgspec.json.Decoder(AnyRequest).decode
