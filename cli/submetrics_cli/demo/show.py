"""The demo: play a session, then show what was logged."""

import json
import tempfile
from pathlib import Path

from rich.table import Table

from ..terminal import console
from .session import MadeUpSession, usage
from .stage import Stage


def show() -> None:
    with tempfile.TemporaryDirectory(prefix="submetrics-") as home, (stage := Stage(Path(home))).daemon():
        session = MadeUpSession(stage.claude_folder, "made-up")
        for number, description in enumerate(["[review] read the diff", "[review] run the tests", "[commit] stage it"]):
            agent = session.start(f"a{number}", description)
            agent.work([usage(read=10_000 * step) for step in range(5 - number)])
            stage.fire(agent.finish(usage()))
        table = Table("skill", "description", "requests", "total_tokens", title="A made-up session")
        for line in map(json.loads, stage.log.read_bytes().splitlines()):
            table.add_row(*(str(line[str(column.header)]) for column in table.columns))
        console().print(table, f"The daemon wrote {stage.ping()['written']} lines to a scratch log.")
