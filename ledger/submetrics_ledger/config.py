"""`config.toml`."""

import os
import re
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from .errors import UserError

Amount = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]


Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]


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


class SkillBudget(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    run_usd: Amount | None = None


class Budget(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """hooks/budget.sh also knows the names of the limits."""

    session_usd: Amount | None = None
    session_calls: Annotated[int, msgspec.Meta(ge=0)] | None = None
    action: Literal["warn", "block", "stop"] = "warn"
    call_usd: Amount | None = None
    day_usd: Amount | None = None
    five_hour_percent: Percent | None = None
    week_percent: Percent | None = None
    scope: Literal["subagents", "all"] = "all"
    skills: dict[str, SkillBudget] = {}

    def limits(self) -> dict[str, float]:
        """Those that are set, by their key under [budget]."""
        own = {key: getattr(self, key) for key in self.__struct_fields__ if key not in ("action", "scope", "skills")}
        of_skills = {f"skills.{name}.run_usd": each.run_usd for name, each in self.skills.items()}
        return {key: limit for key, limit in (own | of_skills).items() if limit is not None}

    @property
    def is_set(self) -> bool:
        return bool(self.limits())

    def fields(self) -> dict[str, Any]:
        """As JSON gives it: the first three keys always, and the others where they are set."""
        return {key: getattr(self, key) for key in self.__struct_fields__[:3]} | dict(msgspec.to_builtins(self))


class Config(msgspec.Struct, forbid_unknown_fields=True):
    prices: dict[str, Price] = {}
    budget: Budget = Budget()
    person: Annotated[str, msgspec.Meta(max_length=200)] | None = None


def places() -> list[Path]:
    """In the order of hooks/budget.sh."""
    folders = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", Path.home() / "Library/Application Support"
    return [Path(folder, "submetrics", "config.toml") for folder in folders]


def path() -> Path:
    return next(filter(os.path.exists, places()), places()[0])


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
