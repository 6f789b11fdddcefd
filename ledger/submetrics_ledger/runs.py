"""A skill's runs, and what one costs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from operator import eq
from typing import NamedTuple

from submetrics_collector.log.fields import COUNTED

from .call import Call, Span
from .cost import Cost
from .filters import NONE
from .index import whole_log
from .index.query import Query
from .membership import run_among
from .scopes import Scope
from .summary import grouped

RUNS_BEHIND_USUAL = 20  # the latest, for what a skill usually costs
BROKEN_OFF = ("failed", "interrupted")
HIDDEN_TAGS = "(redacted tags)"  # such skills count as one, so that a gate still sees them grow


class Run(NamedTuple):
    skill: str | None
    members: list[Call]  # in the order in which they began
    version: str | None
    is_finished: bool
    has_main: bool  # its main conversation was logged, if only to show that it did nothing for this run
    over_budget: Sequence[Call]  # the work in which a budget denied or stopped something of this run
    lacks_lines: bool  # its session had work that the logs lack
    task: int | None = None  # in an experiment, which of its prompts it was given

    @property
    def is_experiment(self) -> bool:
        return any(member.line.experiment for member in self.members)

    @property
    def denied_calls(self) -> int:
        return sum(each.denied_calls for each in self.over_budget)

    @property
    def setup(self) -> dict[str, str]:
        """Hashes, as far as they are known: of the skill's files under "", and of each agent's file."""
        hashes: dict[str, str] = {}
        for member in (each for each in self.members if each.skill == self.skill and each.line.skill_setup):
            of_skill, _, of_agent = str(member.line.skill_setup).partition("+")
            hashes |= {
                name: found for name, found in (("", of_skill), (member.subagent_type or "?", of_agent)) if found
            }
        return hashes

    def within(self, scope: Scope) -> list[Call]:
        return self.members if scope is Scope.ALL else [each for each in self.members if each.kind in scope.kinds]

    def started(self, scope: Scope) -> float:
        return min(member.started for member in self.within(scope) or self.members)

    def seconds(self, scope: Scope) -> float:
        return _covered(sorted(span for member in self.within(scope) for span in member.spans))

    def spent(self, scope: Scope) -> Cost:
        return Cost.sum(member.spent for member in self.within(scope))

    def lacks_counts(self, scope: Scope) -> bool:
        """Whether some of it has no price, or no count from a transcript. Then not even its size is known."""
        members = self.within(scope)
        return self.lacks_lines or any(not each.spent.is_whole or each.accuracy not in COUNTED for each in members)

    @property
    def context_tokens(self) -> int | None:
        """How long the conversation was when it began."""
        return next((turn.line.start_context_tokens for turn in self.within(Scope.MAIN)), None)


def cost_per_run(runs: Sequence[Run], scope: Scope = Scope.ALL) -> Cost | None:
    """All that the runs spent, over the number that finished: the price of getting the job done once.

    None if no run finished, or if the scope is the main conversation and that was not logged.
    """
    if not finished(runs) or (scope is Scope.MAIN and not any(run.has_main for run in runs)):
        return None
    gaps = lacking_main(runs, scope) + sum(run.lacks_lines for run in runs)
    spent = Cost.sum([*(run.spent(scope) for run in runs), Cost(inexact_calls=gaps)])
    return spent.divided_by(finished(runs))


def everyday(runs: Iterable[Run]) -> list[Run]:
    """Without those of `try`, which had other tasks and maybe other models."""
    return [run for run in runs if not run.is_experiment]


def lacking_main(runs: Sequence[Run], scope: Scope) -> int:
    """How many have no main conversation logged, though others have."""
    with_main = sum(run.has_main for run in runs)
    return len(runs) - with_main if with_main and scope is not Scope.SUBAGENTS else 0


def finished(runs: Iterable[Run]) -> int:
    return sum(run.is_finished for run in runs)


def members_of(runs: Iterable[Run], scope: Scope) -> list[Call]:
    return [member for run in runs for member in run.within(scope)]


def called_skills(runs: Iterable[Run], scope: Scope) -> dict[str, Cost]:
    """What the other skills in these runs spent, the most expensive first."""
    costs = defaultdict(list)
    for run in runs:
        for member in run.within(scope):
            if member.skill and member.skill != run.skill:
                costs[member.skill].append(member.spent)
    return dict(sorted(((name, Cost.sum(own)) for name, own in costs.items()), key=lambda each: -each[1].dollars))


def runs_in(chosen: Query, *, per_session: bool = False) -> dict[str | None, list[Run]]:
    """The runs of each chosen skill, oldest first. They hold every kind of work, whatever the query's scope."""
    return runs_of(chosen.in_scope(Scope.ALL).of_same_prompts().calls(), chosen, per_session=per_session)


def runs_of(calls: Iterable[Call], chosen: Query, *, per_session: bool = False) -> dict[str | None, list[Run]]:
    """The same, for a caller that has all the work of their prompts."""
    skills: set[str | None] = {*chosen.in_scope(Scope.ALL).names("skill")} or {None}
    shows_hidden = chosen.filters.skill is None and not chosen.filters.tags_only
    by_prompt = defaultdict(list)
    for call in (each for whole in calls if whole.kind != "side" for each in _by_skill(whole)):
        is_hidden = shows_hidden and call.skill is None and call.is_by_tag
        by_prompt[call.session, call.prompt_id].append(call.shown_with(skill=HIDDEN_TAGS) if is_hidden else call)
    skills |= {HIDDEN_TAGS}

    groups: defaultdict[tuple[str | None, str | None, str | None], list[Call]] = defaultdict(list)
    for (session, prompt), work in by_prompt.items():
        work.sort(key=_order)
        for skill in skills & {call.skill for call in work}:
            is_whole = skill is not None and not chosen.filters.tags_only
            members = run_among(work, partial(eq, skill)) if is_whole else [c for c in work if c.skill == skill]
            groups[skill, session, None if per_session else prompt] += members

    runs, main_logged_from = defaultdict(list), cache(partial(whole_log.main_logged_from, chosen.table))
    over_budget, with_gaps = whole_log.over_budget(chosen.table), whole_log.sessions_with_gaps(chosen.table)
    for (skill, session, _), members in sorted(groups.items(), key=lambda group: min(call.began for call in group[1])):
        members.sort(key=_order)
        versions = {member.skill_version for member in members if member.skill == skill} - {None}
        first_end, prompts = min(member.ended for member in members), {member.prompt_id for member in members}
        has_main = any(member.kind == "main" for member in members) or main_logged_from(session) <= first_end
        # What was denied or stopped for its prompt may have no skill, as the turn that starts a tagged call has none.
        cut = tuple(each for prompt in prompts for each in over_budget.get((session, prompt), ()))
        version = versions.pop() if len(versions) == 1 else None
        runs[skill].append(
            Run(skill, members, version, not cut and not _broke_off(members), has_main, cut, session in with_gaps)
        )
    return dict(runs)


def runs_of_one_skill(chosen: Query, *, per_session: bool = False) -> list[Run]:
    """For a query whose filters name the skill."""
    return next(iter(runs_in(chosen, per_session=per_session).values()), [])


def with_called_skills(chosen: Query) -> Query:
    """Where the filters name a skill, all the work of its runs."""
    return whole_runs(chosen, runs_of_one_skill(chosen)) if chosen.filters.skill not in (None, NONE) else chosen


def whole_runs(chosen: Query, runs: Iterable[Run]) -> Query:
    """The query for one skill, widened to the work of the skills that these runs of it called."""
    return chosen.of_same_prompts().of_calls(members_of(runs, Scope.ALL))


def _by_skill(call: Call) -> list[Call]:
    return [piece for [piece] in grouped([call], ["skill"]).values()] if call.moves else [call]


def _order(call: Call) -> tuple[float, bool]:
    """A turn comes before the subagents that it starts."""
    return call.began, call.kind != "main"


def _broke_off(members: list[Call]) -> bool:
    """Whether its last turn did, or more than half of its calls."""
    turns, calls = (
        [each.status in BROKEN_OFF for each in members if each.kind == kind] for kind in ("main", "subagent")
    )
    return any(turns[-1:]) or 2 * sum(calls) > len(calls)


def _covered(spans: list[Span]) -> float:
    """The time during which any of it ran."""
    total, reached = 0.0, -math.inf
    for start, end in spans:
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total
