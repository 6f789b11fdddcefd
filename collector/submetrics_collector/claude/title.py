"""What Claude Code calls a session."""

from __future__ import annotations

from .. import values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..values import Json


class Title:
    """Its attributes are plain data."""

    def __init__(self) -> None:
        self.given: str | None = None  # by the user
        self.generated: str | None = None
        # The summaries of old releases are mostly of other sessions. Each names the last row that it covers.
        self.summaries: dict[str, str | None] = {}
        self.latest_row: str | None = None

    @property
    def text(self) -> str | None:
        return self.given or self.generated

    def take_name(self, row: Json) -> None:
        if row.get("type") == "custom-title":
            name = _trimmed(row.get("customTitle"))
            if not name or not _is_made_for_a_copy(name):
                self.given = name
        elif row.get("type") == "ai-title":
            self.generated = _trimmed(row.get("aiTitle")) or self.generated
        elif leaf := values.text(row.get("leafUuid")):
            self.summaries[leaf] = _trimmed(row.get("summary"))
            self.take_row(self.latest_row)

    def take_row(self, uuid: object) -> None:
        if isinstance(uuid, str):
            self.latest_row, self.generated = uuid, self.summaries.pop(uuid, None) or self.generated


def _trimmed(value: object) -> str | None:
    return (values.text(value) or "").strip() or None


def _is_made_for_a_copy(name: str) -> bool:
    """`/branch` can name its copy by the first prompt, followed by `(Branch)` or `(Branch 2)`. No prompt is stored."""
    return name.endswith(")") and name.rstrip(" 0123456789)").endswith((" (Branch", " (Fork"))
