"""The template with its style, scripts and data put in."""

import base64
import hashlib
from importlib.resources import files
from string import Template
from typing import Any

import msgspec

# Joined into one module, so each sees the names of the others.
SCRIPTS = (
    *("calls.js", "figures.js", "elements.js", "steps.js", "route.js", "place.js", "search.js", "table.js"),
    *("plot.js", "notes.js", "totals.js", "breakdown.js", "days.js", "analyses.js", "versions.js", "details.js"),
    *("limits.js", "session.js", "page.js"),
)


def document_of(data: dict[str, Any]) -> str:
    style, library, script = _text("page.css"), _text("vendor/chart.umd.min.js"), "\n".join(map(_text, SCRIPTS))
    policy = (
        f"default-src 'none'; script-src {_hash(library)} {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    # Without a `<`, no text can end the element that holds it or open a comment.
    inert = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    return Template(_text("page.html")).substitute(
        policy=policy, style=style, library=library, script=script, data=inert
    )


def _text(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
