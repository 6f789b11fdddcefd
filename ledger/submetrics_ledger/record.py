"""A record as the daemon accepts it, made from the table of fields."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from submetrics_collector.log import fields
from submetrics_collector.values import MAX_COUNT, MAX_TEXT

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Name = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
Timestamp = Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\Z")]


def _struct(name: str, table: tuple[fields.Field, ...], required: tuple[str, ...] = ()) -> Any:
    members = [
        (field.name, _type(field), msgspec.NODEFAULT if field.name in required else _default(field)) for field in table
    ]
    # Unknown fields are refused, not dropped: they come from a newer plugin, whose hook then appends them.
    return msgspec.defstruct(name, members, kw_only=True, forbid_unknown_fields=True)


def _default(field: fields.Field) -> object:
    return msgspec.UNSET if field.default is fields.ABSENT else field.default


def _type(field: fields.Field) -> Any:
    if field.holds == fields.USAGE:
        return list[_struct("UsageRecord", fields.USAGE_FIELDS)]  # type: ignore[misc]
    types: dict[object, Any] = {
        fields.TIME: Timestamp,
        fields.ID: Name,
        fields.TEXT: Text,
        fields.COUNT: Count,
        fields.OBJECT: dict[str, Any],
        fields.FLAG: bool,
    }
    held = types.get(field.holds) or Literal[field.holds]
    return held | None if field.may_be_null else held


Record = _struct("Record", fields.FIELDS, fields.REQUIRED)
