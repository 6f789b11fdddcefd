"""A call stays with the session that the log has it under, also when that session's files are gone."""

from __future__ import annotations

from ..claude.layout import SHORT_ID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..claude.work import Item
    from ..log.places import Places
    from ..values import Json


def records_of(item: Item, places: Places) -> list[Json]:
    if not item.may_be_logged_elsewhere or len(item.name) <= SHORT_ID:
        return item.records
    from ..log.lookup import session_of

    home = session_of(places.log, item.record["agent_id"]) or item.record["session"]
    return [{**record, "session": home} for record in item.records]
