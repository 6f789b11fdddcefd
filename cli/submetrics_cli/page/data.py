"""What the page is told: one column for each field of a call, with each label spelled once."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import Any

from submetrics_ledger import config
from submetrics_ledger.call import Call
from submetrics_ledger.pieces import BY_PART
from submetrics_ledger.price_keys import unmatched_keys
from submetrics_ledger.projects import project_name
from submetrics_ledger.summary import grouped, local_period
from submetrics_ledger.tree import Node
from submetrics_ledger.turns import session_tree
from submetrics_ledger.words import counted

from ..reports import cells
from ..reports.notes import notes_on
from ..reports.period import period_of
from ..reports.selection import Selection
from ..terminal import printable
from .analyses import analyses_of

LABELS: dict[str, Callable[[Call], str | None]] = {
    "skill": lambda call: call.skill,
    "session": lambda call: call.session,
    "day": lambda call: local_period("day", call.ended),
    "model": lambda call: call.model,
    "model_id": lambda call: call.model_id,
    "type": lambda call: call.subagent_type,
    "status": lambda call: call.status,
    "description": cells.description,
    "kind": lambda call: call.kind,
    "branch": lambda call: call.branch,
    "pr": lambda call: call.pr,
}
NUMBERS: dict[str, Callable[[Call], float | None]] = {
    "cost": lambda call: call.cost,
    "tokens": lambda call: call.total_tokens,
    "unpriced": lambda call: call.unpriced_tokens,
    "inexact": lambda call: call.spent.inexact_calls,
    "denied": lambda call: call.denied_calls,
    "seconds": lambda call: call.duration_ms / 1000,
    "started": lambda call: _on_the_wall_clock(call.started),
}


def data_of(selection: Selection) -> dict[str, Any]:
    nodes = list(_in_tree_order(selection.chosen.calls()))
    calls = [node.member for node in nodes]
    rows, pieces = _with_pieces(calls)
    columns: dict[str, list[Any]] = {name: list(map(number, rows)) for name, number in NUMBERS.items()}
    columns["family"] = [len(node.family) for node in nodes]  # a call and the rows after it that are below it
    columns["id"] = [
        each for _, own in groupby(calls, lambda call: call.session) for each in cells.short_ids(list(own))
    ]
    # The page may be shared, so it names a project without its path where it can.
    projects = cells.short_names(call.project for call in rows)
    labels = {}
    for name, label in {
        **LABELS,
        "project": lambda call: projects[call.project],
        "person": lambda call: selection.who([call]),
    }.items():
        columns[name], labels[name] = _coded(map(label, rows))
    return {
        "columns": columns,
        "labels": labels,
        "pieces": pieces,
        "spans": {
            row: [list(map(_on_the_wall_clock, span)) for span in call.spans]
            for row, call in enumerate(calls)
            if len(call.parts) > 1
        },
        "analyses": analyses_of(calls, selection),
        "limits": _limits(selection),
        "notes": _notes(selection),
        "filters": _in_words(selection, calls),
        "written": time.strftime("%Y-%m-%d %H:%M %Z"),
    }


def _in_tree_order(calls: Iterable[Call]) -> Iterator[Node[Call]]:
    sessions = defaultdict(list)
    for call in sorted(calls, key=lambda call: call.started):
        sessions[call.session].append(call)
    for members in sessions.values():
        yield from session_tree(members)


def _with_pieces(calls: list[Call]) -> tuple[list[Call], dict[int, list[int]]]:
    """A call that spent on several days, models or places gets a further row for each. Its own row lists them."""
    rows, pieces = list(calls), {}
    for row, call in enumerate(calls):
        if call.pieces and len(own := [piece for [piece] in grouped([call], ["day", "model", *BY_PART]).values()]) > 1:
            pieces[row] = list(range(len(rows), len(rows) + len(own)))
            rows += own
    return rows, pieces


def _coded(texts: Iterable[str | None]) -> tuple[list[int], list[str]]:
    """Each text's number, and the text for each number. None becomes empty."""
    codes: dict[str, int] = {}
    code_of = cache(lambda text: codes.setdefault(printable(text or ""), len(codes)))
    return list(map(code_of, texts)), list(codes)


def _on_the_wall_clock(when: float) -> int:
    """The writer's, so that times agree with days wherever the page is opened."""
    return int(when) + time.localtime(when).tm_gmtoff


def _limits(selection: Selection) -> list[dict[str, Any]]:
    """The windows within the page's period."""
    since, until = selection.chosen.filters.since or 0, selection.chosen.filters.until or time.time()
    return [
        {
            "kind": window.kind,
            "levels": [(_on_the_wall_clock(level.time), level.percent) for level in window.levels],
            "end": _on_the_wall_clock(min(window.resets_at, time.time())),
        }
        for window in selection.windows
        if window.resets_at > since and window.levels[0].time < until
    ]


def _notes(selection: Selection) -> list[str]:
    """Of the whole page. With no call, they say why there is none."""
    notes = notes_on(selection.chosen, selection.chosen.total()) if selection.chosen.count() else [selection.why_empty]
    if skipped := selection.opened.skipped_lines:
        notes.append(f"Skipped {counted(skipped, 'damaged line')} of the log, which no figure includes.")
    notes += unmatched_keys(selection.logged)
    return [printable(note.replace(str(config.path()), config.path().name)) for note in notes]


def _in_words(selection: Selection, calls: list[Call]) -> list[str]:
    """The reader did not see the command, and must not take a part for the whole."""
    filters = selection.chosen.filters
    names = filters.names()
    if "project" in names and calls:
        names["project"] = project_name(calls[0].project or "")
    words = [period_of(selection.chosen)] * bool(filters.since or filters.until)
    words += [f"{key} {name}" for key, name in names.items()]
    words += ["skills by their tags only"] * filters.tags_only + [f"scope {selection.scope}"] * (
        selection.scope != "all"
    )
    return list(map(printable, words))
