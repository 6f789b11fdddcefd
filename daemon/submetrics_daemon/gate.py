"""The budget's verdicts: whether work may start, whether it may go on, and who is told."""

import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field

from submetrics_collector.claude.messages import BUDGET_OPENING
from submetrics_collector.log.places import Places
from submetrics_ledger.limits import Limit, Spend
from submetrics_ledger.words import in_dollars, upcoming

from .current_config import CurrentConfig
from .live import LiveCall
from .news import MAIN, USER, News
from .protocol import Check
from .standing import Standing

MOST_NAMED = 60  # characters of a description


@dataclass
class Memory:
    """Of one session."""

    admitted: dict[str, str] = field(default_factory=dict)  # what each tool use starts
    denied: dict[str | None, set[str | None]] = field(default_factory=dict)  # the main conversation's, by prompt
    reached_since: dict[str, float] = field(default_factory=dict)  # by a limit's name


class Gate:
    """It never awaits, so the calls of one response are counted one after another."""

    def __init__(self, places: Places, current: CurrentConfig) -> None:
        self.current = current
        self.news = News(places)
        self._memories: defaultdict[str, Memory] = defaultdict(Memory)

    def forget(self, session: str) -> None:
        self._memories.pop(session, None)

    def check(self, request: Check, standing: Standing) -> dict[str, str | None]:
        self._note_reached(request, standing)
        verdict, message = "pass", None
        if request.at == "tool" and (message := self._stop(request, standing)):
            verdict = "stop"
        elif request.starts and (message := self._denial(request, standing)):
            verdict = "block"
        session, can_hear = request.session, verdict != "stop" and request.at != "pause"
        return {
            "verdict": verdict,
            "message": message,
            "for_caller": self.news.take(session, request.caller or MAIN) if can_hear else None,
            "for_user": None if request.caller else self.news.take(session, USER),
        }

    def _note_reached(self, request: Check, standing: Standing) -> None:
        """Warn of the limits that are reached, and remember since when each has been."""
        since, work = self._memories[request.session].reached_since, standing.spend(request.caller, request.prompt_id)
        for limit in standing.limits_on(work):
            if limit.is_reached:
                since.setdefault(limit.name, time.time())
                self._warn(request, standing, [limit])
            else:
                since.pop(limit.name, None)

    def _warn(self, request: Check, standing: Standing, limits: list[Limit]) -> None:
        if standing.budget.action != "warn":
            return
        for limit in limits:
            if self.news.is_first_warning(request.session, limit):
                advice = f"Work goes on, and `submetrics top` shows it. Set {self._keys([limit])}."
                self._tell(request, f"{_facts([limit], standing)}. {advice}", USER, about=limit.name)

    def _denial(self, request: Check, standing: Standing) -> str | None:
        admitted = self._memories[request.session].admitted
        work = standing.spend(request.caller, request.prompt_id)
        if request.starts == "resume":
            if (call := standing.call(request.agent_id)) and call.status == "running":
                return None  # only a message, and it may be the one that says stop
            limits = standing.reached_by(standing.spend(request.agent_id, request.prompt_id))
        else:
            tagged = standing.reached_by(Spend(skill=request.skill, prompt_id=work.prompt_id))
            limits = [*standing.reached_by(work), *tagged, *standing.calls_reached(admitted, request.tool_use_id)]
            limits += (each for each in standing.of_subscription() if each.is_reached)
        limits = list({each.name: each for each in limits}.values())
        self._warn(request, standing, limits)
        if limits and standing.budget.action != "warn":
            words = f"{_facts(limits, standing)}. Start no more subagents. The user can raise {self._keys(limits)}."
            # The user sees only a denial in the main conversation, and of several in one response only "Not run".
            denied = self._memories[request.session].denied.setdefault(request.prompt_id, set())
            is_second = not request.caller and len(denied) == 1 and request.tool_use_id not in denied
            denied.update(() if request.caller else [request.tool_use_id])
            if request.caller or is_second:
                self._tell(request, words, USER, about="denials")
            return BUDGET_OPENING + words
        if request.starts in ("call", "indirect"):
            admitted[request.tool_use_id or uuid.uuid4().hex] = request.starts
        return None

    def _stop(self, request: Check, standing: Standing) -> str | None:
        budget, call = standing.budget, standing.call(request.caller)
        # A caller with no files is no subagent. It may be a hook of the user's, which would fail open if it were ended.
        if budget.action == "warn" or not (call if request.caller else budget.scope == "all"):
            return None
        limits = standing.reached_by(standing.spend(request.caller, request.prompt_id))
        if not (limits and budget.action == "stop"):
            limits = self._reached_at_start(request.session, call, standing) if call else []
        if not limits:
            return None
        why = f"{_facts(limits, standing)}. The user can raise {self._keys(limits)}, and then ask to go on."
        if not call:
            return f"{BUDGET_OPENING}stopped this turn, because {why}"
        name = _name_of(call.agent_id, standing)
        words = f"stopped {name} before it finished, so its answer is incomplete: {why} Do not retry it until then."
        self._tell(request, words, USER, MAIN, call.parent_agent_id or MAIN, about=call.agent_id)
        return BUDGET_OPENING + words

    def _reached_at_start(self, session: str, call: LiveCall, standing: Standing) -> list[Limit]:
        """For a subagent's first tool use. No hook can check the start of some, such as a workflow's."""
        if call.requests > 1:
            return []
        memory, started = self._memories[session], call.started or time.time()
        work, then = standing.spend(call.agent_id, None), standing.before(started)
        # Either a check had seen it reached by then, or the work that was done by then reaches it.
        names = {name for name, since in memory.reached_since.items() if since <= started}
        names |= {limit.name for limit in then.reached_by(work)}
        of_calls = [] if call.tool_use_id in memory.admitted else then.calls_reached({})
        return [*(limit for limit in standing.reached_by(work) if limit.name in names), *of_calls]

    def _tell(self, request: Check, words: str, *hearers: str, about: str) -> None:
        self.news.add(request.session, about, words, *hearers)
        if request.caller:
            self.news.show_now(request.session, words)

    def _keys(self, limits: list[Limit]) -> str:
        keys = (f"{each.key} under [budget{f'.skills.{each.skill}' if each.skill else ''}]" for each in limits)
        return f"{' and '.join(keys)} in {self.current.path}"


def _facts(limits: list[Limit], standing: Standing) -> str:
    return "; ".join(_fact(limit, standing) for limit in limits)


def _fact(limit: Limit, standing: Standing) -> str:
    if limit.key == "session_calls":
        return f"this session has made {limit.spent:,} of its {limit.allowed:,} subagent calls"
    if limit.key.endswith("_percent"):
        name, lifts = "weekly" if limit.key == "week_percent" else "five-hour", upcoming(float(limit.subject))
        used = f"{limit.spent:g}% of the {name} limit is used"
        return f"{used}, and subagents may only go up to {limit.allowed:g}% until it resets {lifts}"
    has_main = standing.budget.scope == "all"
    who = {
        "session_usd": "this session has" if has_main else "this session's subagents have",
        "day_usd": "today's sessions have" if has_main else "today's subagents have",
        "call_usd": f"{_name_of(limit.subject, standing)} has",
        "run_usd": f"this run of {limit.skill} has",
    }
    spent = in_dollars(limit.spent)
    if limit.rests_on_assumption:
        spent += f" ({in_dollars(limit.assumed)} of it for a model with no rate, at the highest rates that we know)"
    return f"{who[limit.key]} spent {spent}, and the limit is {in_dollars(limit.allowed)}"


def _name_of(agent_id: str, standing: Standing) -> str:
    call = standing.call(agent_id)
    description = "".join(filter(str.isprintable, (call and call.description) or ""))[:MOST_NAMED]
    return f'the subagent {agent_id} ("{description}")' if description else f"the subagent {agent_id}"
