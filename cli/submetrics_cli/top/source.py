"""Asking the daemon what runs now."""

import msgspec

from submetrics_client import connection
from submetrics_collector.log.places import Places
from submetrics_daemon.live import Picture
from submetrics_ledger.errors import UserError

from ..installation import START_DAEMON

ANSWER_S = 6


def picture(places: Places) -> Picture:
    reply = connection.ask(places.log, {"op": "top"}, ANSWER_S)
    if not reply:
        raise UserError(f"No daemon answers for {places.log}. {START_DAEMON}")
    if reply.get("is_behind"):
        raise UserError("The daemon is still reading the transcripts of the open sessions.")
    try:
        return msgspec.convert(reply, Picture)
    except msgspec.ValidationError:
        raise UserError("The daemon is of another release. Run `submetrics setup`.") from None
