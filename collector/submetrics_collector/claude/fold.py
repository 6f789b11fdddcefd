"""The one place that decides what counts as a session's work. Sweeps, `backfill`, `top` and the status line read it."""

from __future__ import annotations

import os
import time

from .. import clock, files, values
from .agent import Agent
from .calls import is_leftover, is_warm_up, status_of, whole_call
from .layout import Project, meta_path_of
from .origin import Origin, origin_of, origin_of_stretch, run_of_stretch
from .record import record_of, records_by_part, stretch_record
from .work import Call, Item, Stretch, Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from ..values import Json
    from .session import Session

SETTLE_S = 0.3  # after this long, a file that was being flushed is whole


class Fold:
    def __init__(
        self, session: Session, over_before: float | None = None, main_log: str = "", *, is_backfill: bool = False
    ) -> None:
        """Work that was last active before the time `over_before` has lost its Claude Code, and so has ended.

        Without that time the work is only looked at: nothing is waited for, and the records lack what only a log needs.
        """
        self.session = session
        self.too_slow: dict[str, float] = {}  # by subagent, the seconds spent before the deadline came
        self._is_for_log, self._over_before, self._is_backfill = over_before is not None, over_before or 0, is_backfill
        self._main_log = main_log
        self._work = Work()
        self._known: Mapping[str, float] = {}
        self._subagents: dict[str, tuple[object, Item]] = {}  # each with the state of its files

    def work(self) -> Work:
        return self._work

    def advance(
        self, known: Mapping[str, float], may_read: Callable[[str], bool] = bool, *, with_main: bool = True
    ) -> None:
        """Read on. Work whose transcript still has its size in `known` is left out.

        A file that cannot be read is noted in the session's faults, and all else goes on.
        """
        session, work, earlier = self.session, Work(), self._subagents
        session.is_behind, self._subagents, self._known = True, {}, known
        if earlier:
            session.files.project = Project(session.files.project.folder)  # there may be new files
        transcripts = session.files.transcripts()
        grown = sorted(
            (size, name) for name, path in transcripts.items() if (size := files.stat(path).size) != known.get(name)
        )
        for _, name in grown:  # the smallest first, as time may run out
            if may_read(name) and (found := self._subagent(name, transcripts[name], earlier.get(name))):
                self._subagents[name] = found
                work.add_subagent(found[1])
        try:
            if with_main:
                self._add_main(work, known, {name for _, name in grown})
                self._add_absent_calls(work, known, may_read, transcripts)
        except Exception as error:  # whatever the main transcript holds, the subagents count
            session.files.note_fault(session.files.path, error)
        self._work = work

    def _subagent(self, name: str, path: str, earlier: tuple[object, Item] | None) -> tuple[object, Item] | None:
        started, agent = time.monotonic(), None
        try:
            agent = self.session.agent(name, path)
            state = (
                [files.stat(each).size for each in (agent.whole or agent).paths],
                files.stat(meta_path_of(path)).changed,
            )
            if earlier and earlier[0] == state and agent.size:
                return earlier
            if earlier:
                agent.read_meta(agent.meta)
            item = self._classify(name, agent)
        except Exception as error:  # whatever one file holds, the others go on
            self.session.files.note_fault(path, error)
            if isinstance(error, TimeoutError) and error.filename == path:
                self.too_slow[name] = time.monotonic() - started
            state, item = None, self._unreadable(name, agent or Agent.at("", name, self.session.context))
        return (state, item) if item else None

    def _classify(self, name: str, own: Agent) -> Item | None:
        """None while it is not clear whether it is a call."""
        written, noted = files.stat(own.path).changed, files.stat(own.meta_path).changed
        own.read()
        is_over = self._is_over(written or noted, own.totals.time.last_active)
        is_pane = own.path == self.session.files.path  # its turn has ended, or there would be no sweep
        is_due = self._is_for_log and (is_over or own.is_finished or is_pane)
        if is_due and not own.ending:
            own.read_to_ending(max(written, noted) + SETTLE_S)
        if own.is_helper or is_warm_up(self.session, own):
            return Item(name, own.size, [self._side_record(own)] if own.totals.requests else [])
        if is_leftover(self.session, own, is_over=is_over):
            return Item(name, 0, []) if is_over or own.is_finished else None

        home, whole = whole_call(self.session, own, is_cut_off=is_over and not own.ending)
        status, origin = status_of(home, whole, is_over=is_over), origin_of(home, whole)
        setup = self._setup(home, origin, whole.meta, is_late=True) if status else {}
        record = record_of(home, whole, origin, status or "running", None, setup)
        tool_use = whole.tool_use_id or home.conversation().launches.of(whole).get("tool_use")
        if tool_use in self._known and name not in self._known:  # it was logged while nothing showed its id
            record["agent_id"] = tool_use
        if noted and not whole.totals.time.last_active:
            record["ts"] = clock.stamp(noted)
        call = Call(name, own.size, records_by_part(whole, record), has_ended=bool(status))
        call.own, call.whole = own, whole
        return call

    def _is_over(self, changed: float, last_row: float | None) -> bool:
        """A file that was just copied is as old as its rows."""
        return min(changed, last_row or changed) < self._over_before

    @property
    def _main_is_over(self) -> bool:
        changed = files.stat(self.session.files.path or "").changed
        return self._is_over(changed, clock.seconds(self.session.conversation().latest))

    def _unreadable(self, name: str, agent: Agent) -> Call:
        record = record_of(self.session, Agent.at("", name, self.session.context), Origin(), "running")
        call = Call(name, 0, [record], has_ended=False)
        call.own, call.whole, call.is_unreadable = agent, agent, True
        return call

    def _side_record(self, agent: Agent) -> Json:
        origin = Origin()
        origin.cwd, origin.branch = agent.totals.cwd, values.text(agent.first_row.get("gitBranch"))
        origin.project = self.session.repository_of(origin.cwd)
        record = record_of(self.session, agent, origin, "interrupted")  # so that the lack of an ending casts no doubt
        return {
            **record,
            "session": agent.home or record["session"],
            "status": "completed",
            "kind": "side",
            "causes": {},
            "what_if": {},
        }

    def _add_main(self, work: Work, known: Mapping[str, float], grown: set[str]) -> None:
        session = self.session
        if self._is_backfill:
            from .older import inline_agents

            inline = (self._classify(each.id, each) for each in inline_agents(session.files, session.context.parse))
            for item in filter(None, inline):
                work.add_subagent(item)
        session.is_behind = True  # its last rows come late
        work.remnants = self._leave_out_what_lost_its_id(known)
        if self._main_is_over:
            session.conversation().give_up_on_last_row()
        conversation, earlier = session.conversation(), {(each.name, each.size): each for each in self._work.stretches}
        stretches = [] if session.files.is_pane else conversation.stretches.all  # a pane's work is a call of its lead's
        age = conversation.stretches.age
        for index, each in enumerate(stretches):
            # The log may be from before titles were logged.
            may_lack_title = self._is_backfill and each is stretches[-1] and conversation.title.text
            if (each["position"] != known.get(each["id"]) or may_lack_title) and not self._awaits_real_counts(each):
                work.stretches.append(stretch := earlier.get((each["id"], each["position"])) or self._stretch(each))
                stretch.rank = index < conversation.stretches.copied, *age
        run = run_of_stretch(session, {"prompt": conversation.prompt, "skill": None})
        work.turn = {"turn_id": conversation.prompt, "skill": run.skill, "prompt_id": run.prompt_id}
        work.teams, work.title = conversation.launches.teams, conversation.title.text
        if conversation.stretches.has_sure_copies:
            work.copies = {each["id"] for each in stretches[: conversation.stretches.copied]}
        if self._is_for_log and conversation.totals:
            self._add_totals(work, known, grown)

    def _leave_out_what_lost_its_id(self, known: Mapping[str, float]) -> set[str]:
        """If the first rows of a logged stretch have vanished, the rest would be logged again under another id.

        Return those other ids, under which a fork has copied them.
        """
        ids = {each["id"] for each in self.session.conversation().stretches.all}
        while self._main_log and (conversation := self.session.conversation()).stretches.all:
            if not (lost := conversation.stretches.displaced(known, conversation.vanished)):
                break
            from ..log.lookup import spans_of

            self.session.leave_out(spans_of(self._main_log, self.session.files.id, lost))
        return ids - {each["id"] for each in self.session.conversation().stretches.all}

    def _awaits_real_counts(self, stretch: Json) -> bool:
        """An estimate that is logged cannot be taken back."""
        stretches = self.session.conversation().stretches
        is_latest = stretch is stretches.all[-1] and stretches.next_began is None
        return self._is_for_log and is_latest and bool(stretch["may_end_in_estimate"]) and not self._main_is_over

    def _stretch(self, stretch: Json) -> Stretch:
        session, conversation, is_over = self.session, self.session.conversation(), self._main_is_over
        is_open = not stretch["status"] and stretch is conversation.stretches.all[-1] and not stretch["is_answered"]
        status = stretch["status"] or ("interrupted" if is_open and is_over else "completed")
        is_late = self._is_backfill or is_over or stretch["prompt"] != conversation.prompt
        records = []
        for part in (*stretch["parts"], stretch):
            origin = origin_of_stretch(session, part)
            setup = self._setup(session, origin, {}, is_late=is_late)
            records.append(stretch_record(part, session.files.id, origin, status, setup))
        if conversation.title.text and records[-1]["session"] == session.files.id:
            records[-1]["title"] = conversation.title.text
        if is_open and not is_over and self._is_for_log:  # its turn has ended, but its last rows are yet to come
            for record in records:  # a size of zero makes a sweep try again
                record.update(accuracy=record["accuracy"].replace("exact", "lower_bound"), transcript_bytes=0)
        found = Stretch(stretch["id"], stretch["position"], records, has_ended=is_over or not is_open)
        found.turn_id = stretch["prompt"]
        return found

    def _add_absent_calls(
        self, work: Work, known: Mapping[str, float], may_read: Callable[[str], bool], on_disk: dict[str, str]
    ) -> None:
        if not self._is_for_log:
            return
        session, launches, statuses = self.session, self.session.conversation().launches, {}
        outcomes = {name: launches.outcomes.get(name) for name in launches.subagents()}
        if launches.nameless and self._main_is_over:
            logged = (name for name in known if not name.startswith(("main-", "total-")))
            outcomes.update(launches.nameless_calls([*on_disk, *logged]))
        for name, outcome in outcomes.items():
            # A backfill looks again at a call that was logged with no transcript, as there may be more of it by now.
            is_due = not known.get(name) if self._is_backfill else name not in known and may_read(name)
            if name in on_disk or not is_due or "stretch" not in launches.asked_of(name):
                continue
            if os.path.exists(session.files.transcript_of(name)) or session.files.project.transcripts_of(name):
                continue
            if outcome not in (None, "async_launched") or self._main_is_over:
                statuses[name] = outcome if outcome in ("completed", "failed") else "interrupted"
        if statuses:
            from .absent import absent_calls

            work.absent_calls += absent_calls(
                session, statuses, lambda origin: self._setup(session, origin, {}, is_late=True)
            )

    def _add_totals(self, work: Work, known: Mapping[str, float], grown: set[str]) -> None:
        from .bill import total_id, total_record

        # "Move to background" resumes an interrupted call in another session.
        done = (each for each in (*work.calls, *work.helpers) if each.has_ended)
        may_go_on = grown - {each.name for each in done if not each.records or each.record["status"] != "interrupted"}
        for total in self.session.conversation().latest_totals():
            if total["position"] != known.get(total_id(total)):
                record = total_record(self.session, total, may_go_on)
                work.totals.append(Item(total_id(total), total["position"], [record]))

    def _setup(self, session: Session, origin: Origin, meta: Json, *, is_late: bool) -> Json:
        if not self._is_for_log or not (origin.skill or meta):
            return {}
        from .setups import setup_fields

        return setup_fields(session, origin, meta, is_late=is_late)
