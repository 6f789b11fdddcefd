"""A line that is fit to share."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw

from submetrics_client.log import fields

from . import lines
from .filters import project_name

_members = msgspec.json.Decoder(dict[str, Raw]).decode
_entries = msgspec.json.Decoder(list[dict[str, Raw]]).decode


def redacted(raw: bytes) -> bytes:
    """It keeps all that identifies and prices a call, so it merges with its original and gives the same totals."""
    line, members = lines.decode(raw), _members(raw.decode(errors="replace"))
    shared = _kept(fields.FIELDS, members)
    for field in fields.FIELDS:
        if field.redact == fields.EMPTY:
            shared[field.name] = None
        elif field.redact == fields.LAST_NAME:
            shared[field.name] = (path := getattr(line, field.name)) and project_name(path)
        elif field.redact == fields.EACH_ENTRY and getattr(line, field.name) is not None:
            shared[field.name] = [_kept(fields.USAGE_FIELDS, entry) for entry in _entries(members[field.name])]
    return msgspec.json.encode(shared)


def _kept(table: tuple[fields.Field, ...], members: Mapping[str, object]) -> dict[str, object]:
    """A field that is not in the table may hold anything, so it is dropped."""
    names = {field.name for field in table if field.redact == fields.KEEP}
    return {name: value for name, value in members.items() if name in names}
