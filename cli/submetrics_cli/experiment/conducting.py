"""An experiment from its plan to its results."""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import platformdirs

from submetrics_collector.log.places import Places
from submetrics_ledger.prices import Prices

from ..transcript_folders import remember
from .copies import Copies
from .plan import Slot
from .processes import interrupts
from .progress import with_progress
from .runner import PREFIX, TRANSCRIPTS, Player, Runner
from .schedule import Results, conduct
from .spending import Spending
from .subject import Project, Skill


class Experiment(NamedTuple):
    skill: Skill
    project: Project
    player: Player
    slots: Sequence[Slot]
    prepare: str | None
    cap: float
    timeout_s: float

    def run(self, places: Places, prices: Prices) -> tuple[Results, Path]:
        """Return the results, and the private folder with what each run left."""
        varied = {name for slot in self.slots for name in slot.variant.changes}
        with interrupts() as interrupt, TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as originals:
            project = self.project if self.player.has_project else None
            copies = Copies(Path(originals).resolve(), project, self.skill, varied)
            (home := platformdirs.user_state_path("submetrics") / "experiments").mkdir(parents=True, exist_ok=True)
            kept = Path(mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M-"), dir=home))
            spending = Spending(places, prices, kept.name, self.project.cwd, self.skill.full_name)
            runner = Runner(self.player, copies, spending, kept, self.prepare, self.timeout_s, interrupt)
            results = conduct(self.slots, self.cap, with_progress(runner, self.slots))
        remember(map(str, kept.glob(f"*/{TRANSCRIPTS}*/*")))
        return results, kept
