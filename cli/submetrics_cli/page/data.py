"""What the page is told: one column for each field of a call, with each label spelled once."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from submetrics_ledger import config
from submetrics_ledger.calls import Call
from submetrics_ledger.details import Details, details_of
from submetrics_ledger.filters import Filters, project_name
from submetrics_ledger.summary import local_day
from submetrics_ledger.tree import Node, tree_of

from ..reports.cells import short_names
from ..reports.notes import notes_on
from ..reports.selection import Selection
from ..terminal import counted, printable

LABELS: dict[str, Callable[[Details], str | None]] = {
    "skill": lambda details: details.call.skill,
    "project": lambda details: details.call.project,
    "session": lambda details: details.call.session,
    "day": lambda details: local_day(details.call),
    "model": lambda details: details.call.model or details.call.model_id,
    "type": lambda details: details.call.subagent_type,
    "status": lambda details: details.call.status,
    "description": lambda details: details.description,
}
NUMBERS: dict[str, Callable[[Details], float | None]] = {
    "cost": lambda details: details.call.cost,
    "tokens": lambda details: details.call.total_tokens,
    "unpriced": lambda details: details.call.unpriced_tokens,
    "inexact": lambda details: int(details.call.accuracy != "exact"),
    "seconds": lambda details: round(details.seconds, 1),
    # On the writer's wall clock, so that times agree with days wherever the page is opened.
    "started": lambda details: int(details.started) + time.localtime(details.call.ended).tm_gmtoff,
}


def data_of(selection: Selection, filters: Filters) -> dict[str, Any]:
    nodes = list(_in_tree_order(details_of(selection.ledger, selection.calls)))
    members = [node.member for node in nodes]
    columns = {name: list(map(number, members)) for name, number in NUMBERS.items()}
    columns["family"] = [len(node.family) for node in nodes]  # a call and the rows after it that are below it
    labels = {}
    for name, label in LABELS.items():
        codes: dict[str | None, int] = {}
        columns[name] = [codes.setdefault(text, len(codes)) for text in map(label, members)]
        # The page may be shared, so it names a project without its path where it can.
        texts = map(short_names(codes).get, codes) if name == "project" else codes
        labels[name] = [text and printable(text) for text in texts]
    return {
        "columns": columns,
        "labels": labels,
        "notes": _notes(selection),
        "filters": _in_words(filters, selection.calls[0]),
        "written": time.strftime("%Y-%m-%d %H:%M %Z"),
    }


def _in_tree_order(calls: Iterable[Details]) -> Iterator[Node[Details]]:
    sessions = defaultdict(list)
    for details in sorted(calls, key=lambda details: details.started):
        sessions[details.call.session].append(details)
    for members in sessions.values():
        yield from tree_of(members)


def _notes(selection: Selection) -> list[str]:
    notes = [printable(note.replace(str(config.path()), config.path().name)) for note in notes_on(selection.calls)]
    if skipped := selection.ledger.skipped.count:
        notes.insert(0, f"Skipped {counted(skipped, 'damaged line')} of the log, which no figure includes.")
    return notes


def _in_words(filters: Filters, sample: Call) -> list[str]:
    """The reader did not see the command, and must not take a part for the whole."""

    def local(moment: float | None) -> str | None:
        return None if moment is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))

    values = {
        "from": local(filters.since),
        "before": local(filters.until),
        "project": filters.project and project_name(sample.project or ""),
        "skill": filters.skill and sample.skill,
        "model": filters.model,
        "skills by": "their tags only" if filters.tags_only else None,
    }
    return [printable(f"{name} {value}") for name, value in values.items() if value]
