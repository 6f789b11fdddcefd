"""What a reader must know before trusting the page's figures."""

import os
from typing import Any

from submetrics_ledger import config
from submetrics_ledger.opening import SPLIT_CALLS
from submetrics_ledger.price_keys import unmatched_keys
from submetrics_ledger.words import counted

from ..reports.notes import LEFT_OUT, LIST_PRICES, WORDS, incomplete_sessions, notes_on
from ..reports.selection import Selection
from ..terminal import printable


def notes_of(selection: Selection) -> dict[str, Any]:
    """The overview's are the terminal's. With no call, they say why there is none."""
    chosen = selection.chosen
    own = notes_on(chosen, chosen.total()) if chosen.count() else [selection.why_empty]
    of_the_log, incomplete = _of_the_log(selection), incomplete_sessions(chosen)
    of_every_view = [LIST_PRICES + LEFT_OUT[selection.scope], *of_the_log]
    if selection.scope == "main" and (sessions := incomplete["no_main"]):  # they have no row for a view to count
        of_every_view.insert(0, "Overall: " + WORDS["no_main"].format(sessions=counted(len(sessions), "session")))
    return {
        "overview": list(map(_without_paths, [*own, *of_the_log])),
        "everyView": list(map(_without_paths, of_every_view)),
        "words": {name: words.replace("{config}", config.path().name) for name, words in WORDS.items()},
        "sessions": {name: sorted(printable(each or "") for each in keys) for name, keys in incomplete.items()},
    }


def _of_the_log(selection: Selection) -> list[str]:
    notes = list(unmatched_keys(selection.logged))
    if skipped := selection.opened.skipped_lines:
        notes.insert(0, f"Skipped {counted(skipped, 'damaged line')} of the log, which no figure includes.")
    split = (logs for words, logs in selection.opened.warnings if words == SPLIT_CALLS)
    return [*notes, *(f"{SPLIT_CALLS} {', '.join(map(os.path.basename, logs))}." for logs in split)]


def _without_paths(note: str) -> str:
    return printable(note.replace(str(config.path()), config.path().name))
