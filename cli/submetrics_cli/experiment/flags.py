"""The flags that the user passes on to `claude`."""

from collections.abc import Collection, Sequence

from submetrics_ledger.errors import UserError


def split_off(flags: Sequence[str], name: str) -> tuple[list[str], list[str]]:
    """The values of that flag, and all else."""
    found, rest, each = [], [], iter(flags)
    for flag in each:
        key, has_value, value = flag.partition("=")
        if key == name:
            found.append(value if has_value else next(each, ""))
        else:
            rest.append(flag)
    return found, rest


def refuse(flags: Sequence[str], ours: Collection[str]) -> None:
    for flag in flags:
        if flag.partition("=")[0] in ours:
            raise UserError(f"leave out {flag}, as `try` decides that for each run")
