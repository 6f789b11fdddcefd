"""Making a line, or a record, which has the same fields."""

from __future__ import annotations

from .fields import ABSENT, FIELDS, TOKEN_KINDS
from .names import short_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json


def line_with(**values: object) -> Json:
    """Every field, in its order."""
    line = {field.name: field.default if (given := values.pop(field.name, None)) is None else given for field in FIELDS}
    assert not values, values
    return {name: value for name, value in line.items() if value is not ABSENT}


def counted_fields(usage: list[Json], model: str | None, context_tokens: int | None) -> Json:
    sums = {name: sum(entry[name] for entry in usage) for name in (*TOKEN_KINDS, "requests")}
    total = sum(sums[kind] for kind in TOKEN_KINDS)
    return dict(sums, model=short_name(model), total_tokens=total, context_tokens=context_tokens, usage=usage)
