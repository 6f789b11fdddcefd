"""Made-up transcripts and logs of a given size."""

import json
import random
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from submetrics_collector import clock
from submetrics_collector.log.fields import TOKEN_KINDS
from submetrics_collector.log.lines import counted_fields
from submetrics_collector.log.places import main_log_of
from submetrics_made_up.session import MadeUpAgent, MadeUpSession, usage
from submetrics_made_up.stage import Stage

SOURCE = 'def greet(name):\n    return "hello, " + name  # the user\'s usage\n'
MODELS = ("claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5")


def opened(stage: Stage, name: str) -> MadeUpSession:
    session = MadeUpSession(stage.claude_folder, name)
    stage.fire(session.event("SessionStart", source="startup"))
    return session


def subagent(session: MadeUpSession, agent_id: str, requests: int = 50, size: int = 1_000_000) -> MadeUpAgent:
    """A finished subagent whose transcript has about `size` bytes, most of them in tool results."""
    agent = session.start(agent_id, "[review] read the diff")
    result = SOURCE * max(0, (size // requests - 1300) // (len(SOURCE) + 4))
    agent.work([usage(read=10_000 + step) for step in range(requests - 1)], result=result)
    agent.finish(usage())
    return agent


def turn(main: MadeUpAgent, size: int = 50_000) -> None:
    """One prompt and five requests, in about `size` bytes."""
    main.ask(f"prompt-{main.now}")
    main.work(
        [usage(read=10_000 + step) for step in range(4)],
        result=SOURCE * max(0, (size // 4 - 1600) // (len(SOURCE) + 4)),
    )
    main.finish(usage())


def causes(fresh: int, output: int, read: int, written: int) -> dict[str, list[int]]:
    shares = {name: [read // 4, written // 4] for name in ("own_output", "tool:Read", "tool:Bash")}
    return {
        "opening": [read - read // 4 * 3, written - written // 4 * 3, fresh],
        "output": [0, 0, 0, 0, output],
        **shares,
    }


def lines(count: int, seed: int = 0, days: int = 90) -> Iterator[dict[str, Any]]:
    """The calls of the last days, twenty to a session."""
    draw = random.Random(seed)
    start = time.time() - days * 86_400
    for number in range(count):
        if number % 20 == 0:
            session, prompt = (str(uuid.UUID(int=draw.getrandbits(128))) for _ in range(2))
            project = f"/home/demo/projects/project-{draw.randrange(12)}"
        model, skill = draw.choice(MODELS), f"skill-{draw.randrange(15)}"
        kinds = {"input_tokens": draw.randrange(2000), "output_tokens": draw.randrange(20_000)}
        kinds |= {"cache_read_tokens": draw.randrange(900_000), "cache_write_tokens": draw.randrange(60_000)}
        tariff = {"model": model, "speed": "standard", "region": None, "prompt_over": 0}
        yield {
            "ts": clock.stamp(start + number * days * 86_400 / count),
            "session": session,
            "cwd": project,
            "model": model.split("-")[1],
            "subagent_type": "general-purpose",
            "skill": skill,
            "description": f"look into part {number} of the change",
            "total_tokens": sum(kinds.values()),
            "duration_ms": draw.randrange(300_000),
            "v": 1,
            "agent_id": f"a{draw.getrandbits(64):016x}",
            "parent_agent_id": None,
            "part": 1,
            "status": "completed",
            "attributed_skill": skill,
            "attributed_by": "tag",
            "project": project,
            "prompt_id": prompt,
            **kinds,
            "requests": 12,
            "context_tokens": 61_000,
            "accuracy": "exact",
            "usage": [{**tariff, **kinds, "cache_write_1h_tokens": 0, "web_searches": 0, "requests": 12}],
            "transcript_bytes": 250_000,
            "skill_version": "0a1b2c3d",
            "causes": {f"{model.split('-')[1]} 0": causes(*kinds.values())},
        }


def write_log(path: Path, count: int, seed: int = 0) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines(count, seed))


def write_logs(path: Path, count: int) -> None:
    """Half of the lines in the log, and half in its main log, where each session also has its total."""
    write_log(path, count // 2)
    with open(main_log_of(str(path)), "w", encoding="utf-8") as file:
        for number, line in enumerate(lines(count // 2), 1):
            fields: dict[str, Any] = {"kind": "main", "agent_id": f"main-{number:016x}"}
            if number % 20 == 0:
                totals = [
                    {**line["usage"][0], **dict.fromkeys(TOKEN_KINDS, 20_000_000), "model": model} for model in MODELS
                ]
                facts = {"session_total": {"since": clock.stamp(0), "usage": totals}, **counted_fields([], None, None)}
                fields = {"kind": "side", "agent_id": "total-0", **facts}
            file.write(json.dumps(line | fields, separators=(",", ":")) + "\n")
