"""What the page is told: one column for each field of a call, with each label spelled once."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from submetrics_ledger.call import Call
from submetrics_ledger.filters import NONE
from submetrics_ledger.pieces import BY_PART
from submetrics_ledger.projects import project_name
from submetrics_ledger.sessions import stand_in_title
from submetrics_ledger.summary import grouped, local_period
from submetrics_ledger.tree import Node
from submetrics_ledger.turns import session_tree

from ..reports import cells
from ..reports.period import period_of
from ..reports.selection import Selection
from ..terminal import printable
from .analyses import Analyses
from .details import SESSIONS_A_BLOCK, blocks_of
from .notes import notes_of

LABELS: dict[str, Callable[[Call], str | None]] = {
    "skill": lambda call: call.skill,
    "session": lambda call: call.session,
    "day": lambda call: local_period("day", call.ended),
    "model": lambda call: call.model,
    "unpriced_model": lambda call: call.unpriced_model,
    "type": lambda call: call.subagent_type,
    "status": lambda call: call.status,
    "description": cells.description,
    "kind": lambda call: call.kind,
    "branch": lambda call: call.branch,
    "pr": lambda call: call.pr,
    "person": lambda call: call.person,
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
    trees = _trees(selection.chosen.calls())
    sessions = [[node.member for node in tree] for tree in trees]
    calls = [call for own in sessions for call in own]
    rows, pieces = _with_pieces(calls)
    columns: dict[str, list[Any]] = {name: list(map(number, rows)) for name, number in NUMBERS.items()}
    columns["family"] = [len(node.family) for tree in trees for node in tree]  # a call and the rows below it
    columns["id"] = [printable(call.agent_id or "") for call in calls]
    # The page may be shared, so it names a project without its path where it can.
    projects, labels = selection.project_names, {}
    for name, label in {
        **LABELS,
        "project": lambda call: projects[call.project],
        "who": lambda call: selection.who([call]),
    }.items():
        columns[name], labels[name] = _coded(map(label, rows))
    keys = {printable(name or ""): _project_key(path) for path, name in projects.items()}
    analyses = Analyses(calls, selection)
    return {
        "columns": columns,
        "labels": labels,
        "projectKeys": [keys[name] for name in labels["project"]],
        "titles": [printable(selection.title_of(own[0].session) or "") for own in sessions],
        "standInTitles": [printable(stand_in_title(own) or "") for own in sessions],
        "pieces": pieces,
        "spans": {
            row: [list(map(_on_the_wall_clock, span)) for span in call.spans]
            for row, call in enumerate(calls)
            if len(call.parts) > 1
        },
        "analyses": {"all": analyses.of_all(), "skill": analyses.of_skills()},
        "details": {"sessionsABlock": SESSIONS_A_BLOCK, "blocks": list(blocks_of(sessions, selection, analyses))},
        "notes": notes_of(selection),
        "limits": _limits(selection),
        "filters": _in_words(selection, calls),
        "written": time.strftime("%Y-%m-%d %H:%M %Z"),
    }


def _trees(calls: Iterable[Call]) -> list[list[Node[Call]]]:
    """One for each label of `session`, and in their order."""
    sessions = defaultdict(list)
    for call in sorted(calls, key=lambda call: call.started):
        sessions[printable(call.session or "")].append(call)
    return list(map(session_tree, sessions.values()))


def _project_key(project: str | None) -> str:
    """For addresses. A project's short name changes when another one clashes with it, and this never does."""
    if not project:
        return ""
    return f"{printable(project_name(project))}-{hashlib.sha256(project.encode()).hexdigest()[:6]}"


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


def _in_words(selection: Selection, calls: list[Call]) -> list[str]:
    """The reader did not see the command, and must not take a part for the whole."""
    filters = selection.chosen.filters
    names = filters.names()
    if "project" in names and calls:
        names["project"] = " and ".join(sorted({selection.project_names[call.project] or NONE for call in calls}))
    words = [period_of(selection.chosen)] * bool(filters.since or filters.until)
    words += [f"{key} {name}" for key, name in names.items()]
    words += ["skills by their tags only"] * filters.tags_only + [f"scope {selection.scope}"] * (
        selection.scope != "all"
    )
    return list(map(printable, words))
