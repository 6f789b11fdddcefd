"""`config.toml`."""

import re
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import platformdirs

from .errors import UserError

Amount = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]


class Price(msgspec.Struct, forbid_unknown_fields=True):
    """Dollars for a million tokens. What is left out comes from `like`, or from the model's known price."""

    input: Amount | None = None
    output: Amount | None = None
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None
    web_search: Amount | None = None  # for one search
    fast_multiplier: Amount | None = None
    like: str | None = None
    source: str | None = None


class Budget(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    session_usd: Amount | None = None
    session_calls: Annotated[int, msgspec.Meta(ge=0)] | None = None
    action: Literal["warn", "block"] = "warn"

    @property
    def is_set(self) -> bool:
        return self.session_usd is not None or self.session_calls is not None

    def is_spent_by(self, dollars: float | None) -> bool:
        return self.session_usd is not None and (dollars or 0) >= self.session_usd

    def is_used_up_by(self, calls: int) -> bool:
        return self.session_calls is not None and calls >= self.session_calls


class Config(msgspec.Struct, forbid_unknown_fields=True):
    prices: dict[str, Price] = {}
    budget: Budget = Budget()


def path() -> Path:
    return platformdirs.user_config_path("submetrics") / "config.toml"


def load(file: Path | None = None, *, ignoring: str | None = None) -> Config:
    """`ignoring` names a section that the caller has no use for, so that a mistake in it stops nothing else."""
    file = file or path()
    try:
        return msgspec.convert(
            _without(ignoring, file.read_text("utf-8-sig", "replace" if ignoring == "prices" else "strict")), Config
        )
    except FileNotFoundError:
        return Config()
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise UserError(f"{file} has a mistake: {error}") from None


def _without(section: str | None, text: str) -> dict[str, object]:
    try:
        sections = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        if section is None:
            raise
        # From its header to the next. Its lines stay, empty, so that a message names the right one.
        tables = re.compile(rf"^[ \t]*\[+[ \t]*{section}\b.*?(?=^[ \t]*\[|\Z)", re.MULTILINE | re.DOTALL)
        sections = tomllib.loads(tables.sub(lambda table: "\n" * table[0].count("\n"), text))
    if section == "prices" and "budget" in sections:  # any other header may be a mistyped [prices]
        return {"budget": sections["budget"]}
    return {name: value for name, value in sections.items() if name != section}
