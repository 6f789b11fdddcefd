"""Dollars and counts as text. The status line uses this, so it imports nothing slow."""

import time

TOO_LOW, UNPRICED = "*", "+"


def in_dollars(amount: float) -> str:
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:,.{2 if amount >= 0.1 or not amount else 3 if amount >= 0.01 else 4}f}"


def marked(usd: float | None, *, is_too_low: bool, has_unpriced: bool) -> str:
    if usd is None:
        return "unpriced" if has_unpriced else "unknown"
    return in_dollars(usd) + TOO_LOW * is_too_low + UNPRICED * has_unpriced


def upcoming(when: float) -> str:
    """`at 14:05` within a day, and else `on Sunday at 14:05`."""
    return time.strftime("at %H:%M" if when - time.time() < 20 * 3600 else "on %A at %H:%M", time.localtime(when))


def in_points(points: float) -> str:
    return f"{points:.0f}" if points >= 9.95 else f"{points:.1f}".removesuffix(".0")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
